// The group of lanes that run in step. On the CPU every group is one lane.
#pragma once

#include <polyheap/detail/platform/atomic.hpp>

#include <cuda/std/bit>
#include <cuda/std/cstring>

namespace polyheap::detail {

inline constexpr u32 warp_lanes = POLYHEAP_CUDA ? 32 : 1;

// Every lane of the group makes each call together.
struct lane_group {
  u32 mask;

#ifdef __CUDA_ARCH__
  static __device__ u32 lane() {
    u32 id;
    asm("mov.u32 %0, %%laneid;" : "=r"(id));
    return id;
  }

  // ptxas takes a plain __activemask() to be the same in all lanes that run together. Two groups
  // that have merged since break that, and one's shuffle then fails to wait for its leader. This
  // lane's own bit changes nothing but that belief.
  static __device__ lane_group active() { return {__activemask() | 1U << lane()}; }
  static __device__ lane_group active_with(void const* key) {
    return {__match_any_sync(__activemask(), reinterpret_cast<u64>(key))};
  }
  static __device__ lane_group warp() { return lane_group{~0U}; }

  // Only the form with a constant mask makes Hopper run the lanes together again afterwards.
  __device__ void sync() const {
    if (mask == ~0U) {
      __syncwarp();
    } else {
      __syncwarp(mask);
    }
  }
  __device__ u32 ballot(bool vote) const { return __ballot_sync(mask, vote) & mask; }
  __device__ u32 broadcast(u32 value, u32 from) const { return __shfl_sync(mask, value, from); }
  __device__ u32 matching(u64 key) const { return __match_any_sync(mask, key); }
  __device__ u32 unite(u32 bits) const {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(mask, bits);
#else
    u32 all = 0;
    for (u32 rest = mask; rest != 0; rest &= rest - 1) all |= broadcast(bits, __ffs(rest) - 1);
    return all;
#endif
  }
#else
  POLYHEAP_FN static u32 lane() { return 0; }
  POLYHEAP_FN static lane_group active() { return {1}; }
  POLYHEAP_FN static lane_group active_with(void const* /*key*/) { return {1}; }
  POLYHEAP_FN static lane_group warp() { return {1}; }
  POLYHEAP_FN void sync() const {}
  POLYHEAP_FN u32 ballot(bool vote) const { return vote ? mask : 0; }
  POLYHEAP_FN u32 broadcast(u32 value, u32 /*from*/) const { return value; }
  POLYHEAP_FN u32 matching(u64 /*key*/) const { return mask; }
  POLYHEAP_FN u32 unite(u32 bits) const { return bits; }
#endif

  POLYHEAP_FN u32 size() const { return cuda::std::popcount(mask); }
  POLYHEAP_FN bool alone() const { return size() == 1; }
  POLYHEAP_FN u32 rank() const { return cuda::std::popcount(mask & ((1U << lane()) - 1)); }
  POLYHEAP_FN u32 leader() const { return cuda::std::bit_width(mask) - 1; }
  POLYHEAP_FN bool leads() const { return mask >> lane() == 1; }

  // The lanes that pass the same key as this one.
  POLYHEAP_FN lane_group with_same(u64 key) const { return {matching(key)}; }

  // Replaces `value`, of any trivially copyable type, with that of lane `from`.
  template <class T>
  POLYHEAP_FN void fetch(T& value, u32 from) const {
    u32 words[(sizeof(T) + 3) / 4] = {};
    cuda::std::memcpy(words, static_cast<void const*>(&value), sizeof(T));
    for (u32& word : words) word = broadcast(word, from);
    cuda::std::memcpy(static_cast<void*>(&value), words, sizeof(T));
  }
};

// The next index of a counter for each calling lane, with one atomic for those that share it.
POLYHEAP_DETAIL_INLINE u64 take_index(u64& counter) {
  lane_group const peers = lane_group::active_with(&counter);
  u64 first = 0;
  if (peers.leads()) first = atomically(counter).fetch_add(peers.size(), relaxed);
  peers.fetch(first, peers.leader());
  return first + peers.rank();
}

// The sum of `value` over this lane and the lower lanes of a whole warp.
template <class T>
POLYHEAP_DETAIL_INLINE T warp_running_sum(T value) {
  u32 const lane = lane_group::lane();
  for (u32 step = 1; step < warp_lanes; step *= 2) {
    T below = value;
    lane_group::warp().fetch(below, lane - step);
    if (lane >= step) value += below;
  }
  return value;
}

template <class T>
POLYHEAP_DETAIL_INLINE T warp_sum(T value) {
  value = warp_running_sum(value);
  lane_group::warp().fetch(value, warp_lanes - 1);
  return value;
}

}  // namespace polyheap::detail
