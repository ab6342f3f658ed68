// Atomic access to words that all threads of a device share.
#pragma once

#include <polyheap/config.hpp>

#include <cuda/atomic>

namespace polyheap::detail {

inline constexpr auto relaxed = cuda::std::memory_order_relaxed;
inline constexpr auto acquire = cuda::std::memory_order_acquire;
inline constexpr auto release = cuda::std::memory_order_release;
inline constexpr auto acq_rel = cuda::std::memory_order_acq_rel;

// Tells the compiler that an address is in neither shared nor local memory.
POLYHEAP_DETAIL_INLINE void* in_global_memory(void* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

#ifdef __CUDA_ARCH__

// atomic_ref cannot know that its word is in global memory, so its thread waits for every operation
// in case the word was in shared memory. Relaxed ones here whose result is unused do not wait.
template <class T>
class device_word : public cuda::atomic_ref<T, cuda::thread_scope_device> {
  using general = cuda::atomic_ref<T, cuda::thread_scope_device>;
  using order = cuda::std::memory_order;

public:
  __device__ explicit device_word(T& word) : general(word), word_(word) {}

  __device__ T fetch_add(T value, order how) const {
    return how == relaxed ? atomicAdd(global(), value) : general::fetch_add(value, how);
  }
  __device__ T fetch_sub(T value, order how) const { return fetch_add(T{0} - value, how); }
  __device__ T fetch_or(T bits, order how) const {
    return how == relaxed ? atomicOr(global(), bits) : general::fetch_or(bits, how);
  }
  __device__ T fetch_and(T bits, order how) const {
    return how == relaxed ? atomicAnd(global(), bits) : general::fetch_and(bits, how);
  }

private:
  __device__ T* global() const { return static_cast<T*>(in_global_memory(&word_)); }

  T& word_;
};

#else

template <class T>
using device_word = cuda::atomic_ref<T, cuda::thread_scope_device>;

#endif

template <class T>
POLYHEAP_DETAIL_INLINE device_word<T> atomically(T& word) {
  return device_word<T>(word);
}

// For a word in pinned memory, which the host reads while kernels run.
template <class T>
POLYHEAP_DETAIL_INLINE auto atomically_with_host(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_system>(word);
}

// For a word of block_shared(). Returns its old value.
POLYHEAP_DETAIL_INLINE u32 increment_shared(u32& word) {
#ifdef __CUDA_ARCH__
  return atomicAdd_block(&word, 1);
#else
  return word++;
#endif
}

template <class T>
POLYHEAP_DETAIL_INLINE T peek(T& word) {
  return atomically(word).load(relaxed);
}

// Reads a word that may come from the SM's own cache: a hint, or one that cannot have changed since
// this thread last acquired. Requests for one line from all SMs would otherwise queue up in L2.
template <class T>
POLYHEAP_DETAIL_INLINE T glance(T& word) {
  return cuda::atomic_ref<T, cuda::thread_scope_block>(word).load(relaxed);
}

// A GPU pays for each release, so one release_fence() serves the `fenced_release` operations that
// follow it. On a CPU each is a release of its own, which ThreadSanitizer can follow.
inline constexpr auto fenced_release = POLYHEAP_CUDA ? relaxed : release;

POLYHEAP_DETAIL_INLINE void release_fence() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("fence.release.gpu;" ::: "memory");  // libcu++'s also acquires, which empties L1
#elif POLYHEAP_CUDA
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
