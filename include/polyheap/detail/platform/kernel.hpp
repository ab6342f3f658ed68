// Runs a library kernel: `Body::run(args...)` in every thread of a grid.
#pragma once

#include <polyheap/detail/platform/atomic.hpp>
#include <polyheap/detail/platform/host.hpp>
#include <polyheap/detail/platform/thread.hpp>

#include <algorithm>
#include <cuda/std/type_traits>

namespace polyheap::detail {

// Checked in the kernel's own pass, since nvcc wraps a lambda in a non-trivial type on the host.
template <class... Args>
POLYHEAP_DETAIL_INLINE void require_trivially_copyable() {
  static_assert(!kernel_pass || (cuda::std::is_trivially_copyable_v<Args> && ...),
                "polyheap: a constructor argument or lambda capture is not trivially copyable, so "
                "it cannot travel to the device. An object with virtual functions or a virtual "
                "base would arrive with the host's vtable. Pass plain values, a handle, an "
                "owner's ref() or ph::upload(), and build the object on the device.");
}

// The blocks that give each of `count` items a thread, as far as the device gains from it.
inline u32 blocks_for(u64 count) {
  u64 const most = POLYHEAP_CUDA ? u64{1} << 30 : resident_blocks();
  return static_cast<u32>(
      std::clamp<u64>(count / block_threads + (count % block_threads != 0 ? 1 : 0), 1, most));
}

// Fewer, for a kernel whose blocks each have a cost of their own and then loop over the items.
inline u32 looping_blocks_for(u64 count) {
  return std::min(blocks_for(count), 8 * resident_blocks());
}

#if POLYHEAP_CUDA

void check_cuda(int status, char const* doing);

// nvlink cannot size the stack of a kernel that makes an indirect call, and under -G the library's
// own frames outgrow CUDA's default. So a program with such code raises that when it makes a heap.
bool note_debug_code() noexcept;
#ifdef __CUDACC_DEBUG__
inline bool const has_debug_code = note_debug_code();
#endif

// Each argument is a parameter of its own: a lambda is larger on the host than on the device, so
// inside a struct it would shift whatever follows it.
template <class Body, class... Args>
__global__ void __launch_bounds__(block_threads) kernel(Args... args) {
  require_trivially_copyable<Args...>();
  Body::run(args...);
}

template <class Body, class... Args>
POLYHEAP_DETAIL_PER_IMAGE void run_grid(stream_ref stream, u32 blocks, u32 threads,
                                        Args const&... args) {
  void* parameters[] = {const_cast<void*>(static_cast<void const*>(std::addressof(args)))...};
  check_cuda(cudaLaunchKernel(reinterpret_cast<void const*>(&kernel<Body, Args...>), blocks,
                              threads, parameters, 0, stream.get()),
             "launching a kernel");
}

// The blocks of this kernel that the device can run at once.
template <class Body, class... Args>
POLYHEAP_DETAIL_PER_IMAGE u32 resident_blocks_of() {
  int per_sm = 0;
  int sms = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel<Body, Args...>,
                                                           block_threads, 0),
             "asking for a kernel's occupancy");
  check_cuda(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, current_device()),
             "counting SMs");
  return static_cast<u32>(std::max(1, per_sm * sms));
}

// Starts to copy `value` to a POLYHEAP_DETAIL_CONSTANT variable. False if CUDA does not know the
// variable yet, which is so during static initialisation.
template <class T>
POLYHEAP_DETAIL_PER_IMAGE bool write_constant(T& variable, T const& value, stream_ref stream) {
  if (cudaMemcpyToSymbolAsync(variable, &value, sizeof(T), 0, cudaMemcpyHostToDevice,
                              stream.get()) == cudaSuccess) {
    return true;
  }
  static_cast<void>(cudaGetLastError());
  return false;
}

#else

void run_cpu_tasks(u32 blocks, void (*task)(void const*), void const* context) noexcept;

template <class Body, class... Args>
POLYHEAP_DETAIL_PER_IMAGE void run_grid(stream_ref /*stream*/, u32 blocks, u32 /*threads*/,
                                        Args const&... args) {
  require_trivially_copyable<Args...>();
  auto const task = [&] { [](Args... copies) { Body::run(copies...); }(args...); };
  run_cpu_tasks(
      blocks, [](void const* context) { (*static_cast<decltype(task)*>(context))(); }, &task);
}

template <class Body, class... Args>
u32 resident_blocks_of() {
  return resident_blocks();
}

template <class T>
bool write_constant(T& variable, T const& value, stream_ref /*stream*/) {
  auto const words = std::bit_cast<std::array<u64, sizeof(T) / sizeof(u64)>>(value);
  auto* to = reinterpret_cast<u64*>(&variable);
  for (u64 const word : words) atomically(*to++).store(word, release);
  return true;
}

#endif

template <class Body, class... Args>
POLYHEAP_DETAIL_PER_IMAGE void run_blocks(stream_ref stream, u32 blocks, Args const&... args) {
  run_grid<Body>(stream, blocks, block_threads, args...);
}

template <class Body, class... Args>
POLYHEAP_DETAIL_PER_IMAGE void run_one_thread(stream_ref stream, Args const&... args) {
  run_grid<Body>(stream, 1, 1, args...);
}

}  // namespace polyheap::detail
