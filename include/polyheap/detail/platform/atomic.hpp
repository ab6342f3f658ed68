// Atomic access to words that all threads of a device share.
#pragma once

#include <polyheap/config.hpp>

#include <cuda/atomic>

namespace polyheap::detail {

inline constexpr auto relaxed = cuda::std::memory_order_relaxed;
inline constexpr auto acquire = cuda::std::memory_order_acquire;
inline constexpr auto release = cuda::std::memory_order_release;
inline constexpr auto acq_rel = cuda::std::memory_order_acq_rel;

template <class T>
POLYHEAP_DETAIL_INLINE auto atomically(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(word);
}

// For a word in pinned memory, which the host reads while kernels run.
template <class T>
POLYHEAP_DETAIL_INLINE auto atomically_with_host(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_system>(word);
}

// For a word in a block's shared memory, or one whose value in the SM's own cache is good enough.
template <class T>
POLYHEAP_DETAIL_INLINE auto atomically_in_block(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_block>(word);
}

template <class T>
POLYHEAP_DETAIL_INLINE T peek(T& word) {
  return atomically(word).load(relaxed);
}

// A GPU pays for each release, so one release_fence() serves the `fenced_release` operations that
// follow it. On a CPU each is a release of its own, which ThreadSanitizer can follow.
inline constexpr auto fenced_release = POLYHEAP_CUDA ? relaxed : release;

POLYHEAP_DETAIL_INLINE void release_fence() {
#if POLYHEAP_CUDA
  cuda::atomic_thread_fence(release, cuda::thread_scope_device);
#endif
}

POLYHEAP_DETAIL_INLINE void full_fence() {
#ifdef __CUDA_ARCH__
  __threadfence();
#else
  u32 word = 0;
  atomically(word).fetch_add(0, cuda::std::memory_order_seq_cst);
#endif
}

// Reads a POLYHEAP_DETAIL_CONSTANT word, which the host may be replacing.
template <class T>
POLYHEAP_DETAIL_INLINE T read_constant(T& word) {
#if POLYHEAP_CUDA
  return word;
#else
  return atomically(word).load(acquire);
#endif
}

}  // namespace polyheap::detail
