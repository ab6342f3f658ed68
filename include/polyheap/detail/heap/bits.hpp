// Arithmetic on bitmaps and lane masks. All of it is pure, so the CPU tests it for 32 lanes.
#pragma once

#include <polyheap/config.hpp>

#include <cuda/std/bit>

namespace polyheap::detail {

template <class T>
POLYHEAP_FN constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
POLYHEAP_FN constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

template <class T>
POLYHEAP_FN constexpr T divide_up(T value, T divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

// `alignment` is a power of two.
template <class T>
POLYHEAP_FN constexpr T align_up(T value, T alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

template <class T>
POLYHEAP_FN constexpr u32 count_bits(T bits) {
  return static_cast<u32>(cuda::std::popcount(bits));
}

template <class T>
POLYHEAP_FN constexpr u32 lowest_bit(T bits) {
  return static_cast<u32>(cuda::std::countr_zero(bits));
}

POLYHEAP_FN constexpr u32 floor_log2(u32 value) { return 31 - cuda::std::countl_zero(value); }

// The lowest `count` bits, for any count.
POLYHEAP_FN constexpr u32 low_mask(u32 count) { return count >= 32 ? ~0U : (1U << count) - 1; }

// The position of the set bit that has `rank` set bits below it. There must be one.
POLYHEAP_FN constexpr u32 nth_bit(u32 bits, u32 rank) {
  u32 const first = lowest_bit(bits);
  if (u32 const run = bits >> first; (run & (run + 1)) == 0) return first + rank;
  u32 position = 0;
  for (u32 width = 16; width != 0; width /= 2) {
    u32 const below = count_bits(bits >> position & low_mask(width));
    if (rank >= below) {
      rank -= below;
      position += width;
    }
  }
  return position;
}

// The lowest `count` of the set bits, or all of them if there are fewer.
POLYHEAP_FN constexpr u32 lowest_set_bits(u32 bits, u32 count) {
  return count >= count_bits(bits) ? bits : bits & low_mask(nth_bit(bits, count));
}

// The first set bit at or after position `start` modulo 64, going round. There must be one.
POLYHEAP_FN constexpr u32 next_bit_from(u64 bits, u32 start) {
  start %= 64;
  return (lowest_bit(cuda::std::rotr(bits, static_cast<int>(start))) + start) % 64;
}

POLYHEAP_FN constexpr u32 scramble(u32 value) {
  value = (value ^ value >> 16) * 0x85ebca6bU;
  value = (value ^ value >> 13) * 0xc2b2ae35U;
  return value ^ value >> 16;
}

// Maps keys to [0, range) so that any run of consecutive keys is spread evenly.
POLYHEAP_FN constexpr u32 spread_evenly(u32 key, u32 range) {
  u32 const golden_fraction = key * 0x9e3779b9U;
  return static_cast<u32>(u64{golden_fraction} * range >> 32);
}

}  // namespace polyheap::detail
