// Chooses the back end, and spells the attributes that differ between the two.
#pragma once

#if defined(POLYHEAP_BACKEND_CPU) && defined(__CUDACC__)
#error \
    "polyheap: the cpu back end is compiled by g++ or clang++, not by nvcc. Link polyheap::cuda instead, or use polyheap_add_executable(name BACKEND cpu ...)."
#elif defined(POLYHEAP_BACKEND_CUDA) && !defined(__CUDACC__)
#error \
    "polyheap: a file that uses the cuda back end must be compiled by nvcc. Name it *.cu, or use polyheap_add_executable()."
#endif

#ifdef __CUDACC__

// The runtime library makes no indirect call, so it alone is built as a whole program.
#if !defined(__CUDACC_RDC__) && !defined(__CLANG_RDC__) && !defined(POLYHEAP_DETAIL_RUNTIME)
#error \
    "polyheap needs relocatable device code, or a virtual call would work in one file only. CMake: use polyheap_add_executable(), or set CUDA_SEPARABLE_COMPILATION ON on the target. nvcc: add -rdc=true."
#endif

#define POLYHEAP_DETAIL_CUDA 1
#define POLYHEAP_DETAIL_HOST_DEVICE __host__ __device__
#define POLYHEAP_DETAIL_DEVICE __device__
#define POLYHEAP_DETAIL_INLINE __host__ __device__ __forceinline__
#define POLYHEAP_DETAIL_VARIABLE __device__
#define POLYHEAP_DETAIL_CONSTANT __constant__

#else

#define POLYHEAP_DETAIL_CUDA 0
#define POLYHEAP_DETAIL_HOST_DEVICE
#define POLYHEAP_DETAIL_DEVICE
#define POLYHEAP_DETAIL_INLINE inline
#define POLYHEAP_DETAIL_VARIABLE
#define POLYHEAP_DETAIL_CONSTANT

#endif

// A kernel needs as many registers as the hungriest function that it may call, and left alone,
// ptxas gives a small function 80 to spare it from saving any.
#if defined(__CUDACC_RDC__) && defined(__CUDA_ARCH__) && !defined(__clang__) && \
    !defined(__CUDACC_DEBUG__)
#define POLYHEAP_DETAIL_REGISTERS(most) __local_maxnreg__(most)
#else
#define POLYHEAP_DETAIL_REGISTERS(most)
#endif

#ifdef __CUDACC_RTC__
#define POLYHEAP_DETAIL_CALLED __noinline__
#define POLYHEAP_DETAIL_PER_IMAGE
#else
#define POLYHEAP_DETAIL_CALLED __attribute__((noinline))
// Gives each executable and shared library its own copy, which the dynamic linker never merges.
#define POLYHEAP_DETAIL_PER_IMAGE __attribute__((visibility("hidden")))
#endif

// Keep a rare path out of the registers and the instruction cache of its callers.
#define POLYHEAP_DETAIL_SLOW_PATH \
  POLYHEAP_DETAIL_CALLED POLYHEAP_DETAIL_REGISTERS(32) POLYHEAP_DETAIL_HOST_DEVICE inline
#define POLYHEAP_DETAIL_LONG_PATH \
  POLYHEAP_DETAIL_CALLED POLYHEAP_DETAIL_REGISTERS(48) POLYHEAP_DETAIL_HOST_DEVICE inline

// Precedes a loop that waits on memory, where unrolling would cost only registers and code.
#ifdef __CUDA_ARCH__
#define POLYHEAP_DETAIL_ROLLED _Pragma("unroll 1")
#else
#define POLYHEAP_DETAIL_ROLLED
#endif

// An instance for a type of an unnamed namespace is per image already, and nvcc remarks on that.
#ifdef __NVCC__
#pragma nv_diag_suppress 1407
#endif

// Whether the code being generated is the code that kernels run.
#if defined(__CUDA_ARCH__) || !POLYHEAP_DETAIL_CUDA
#define POLYHEAP_DETAIL_KERNEL_PASS 1
#else
#define POLYHEAP_DETAIL_KERNEL_PASS 0
#endif

// Precedes a host-and-device template that calls whatever the user gives it.
#ifdef __NVCC__
#define POLYHEAP_DETAIL_CALLS_USER_CODE _Pragma("nv_exec_check_disable")
#else
#define POLYHEAP_DETAIL_CALLS_USER_CODE
#endif

#include <cuda/std/cstddef>
#include <cuda/std/cstdint>

namespace polyheap::detail {

using u32 = unsigned int;
using u64 = unsigned long long;
using cuda::std::size_t;
using cuda::std::uintptr_t;

inline constexpr bool kernel_pass = POLYHEAP_DETAIL_KERNEL_PASS != 0;

}  // namespace polyheap::detail
