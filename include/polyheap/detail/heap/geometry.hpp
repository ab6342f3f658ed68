// The heap's sizes and limits, and the arithmetic from a request to a slot.
#pragma once

#include <polyheap/detail/heap/bits.hpp>

namespace polyheap::detail {

inline constexpr u32 page_shift = 16;
inline constexpr u32 page_bytes = 1U << page_shift;
inline constexpr u32 min_slot_bytes = 16;
inline constexpr u32 max_class_bytes = page_bytes / 2;  // larger blocks are runs of pages
inline constexpr u32 max_page_words = page_bytes / min_slot_bytes / 32;
inline constexpr u32 guard_bytes = 16;  // after each block of a checked or sanitized heap
inline constexpr u32 max_object_bytes = page_bytes - 1024;
inline constexpr u32 max_object_alignment = page_bytes / 2;
inline constexpr u64 max_heap_bytes = u64{512} << 30;
inline constexpr u32 max_heaps = 64;  // at one time, on one device

// Size classes step by 8 bytes up to 256, and then eight times for each doubling. A class's size
// is a multiple of every power of two that divides a size in it, which is what aligns slots.
POLYHEAP_FN constexpr u32 class_of(u32 bytes) {
  u32 const last = greater(bytes, u32{min_slot_bytes}) - 1;
  if (last < 256) return last / 8 - 1;
  u32 const doubling = floor_log2(last);
  return 31 + (doubling - 8) * 8 + (last >> (doubling - 3) & 7);
}

POLYHEAP_FN constexpr u32 class_bytes(u32 size_class) {
  if (size_class < 31) return 8 * (size_class + 2);
  u32 const step = size_class - 31;
  return (9 + step % 8) << (5 + step / 8);
}

inline constexpr u32 size_classes = class_of(max_class_bytes) + 1;

// The library's own blocks come in powers of two, apart from the user's.
inline constexpr u32 max_internal_bytes = 16384;
inline constexpr u32 internal_classes = floor_log2(max_internal_bytes / min_slot_bytes) + 1;
inline constexpr u32 fixed_bins = size_classes + internal_classes;

POLYHEAP_FN constexpr u32 internal_class_of(u32 bytes) {
  return size_classes + floor_log2(2 * greater(bytes, u32{min_slot_bytes}) - 1) -
         floor_log2(min_slot_bytes);
}

POLYHEAP_FN constexpr u32 fixed_bin_bytes(u32 index) {
  return index < size_classes ? class_bytes(index) : min_slot_bytes << (index - size_classes);
}

// The strictest alignment, up to malloc's, that a type of this size can have.
POLYHEAP_FN constexpr size_t natural_alignment(size_t bytes) { return bytes % 16 == 0 ? 16 : 8; }

POLYHEAP_FN constexpr u32 words_for(u32 slots) { return (slots + 31) / 32; }

// A typed page keeps three marks for each slot. Up to this many words of them fit in the unused
// end of its bitmap; with more slots they take the end of the page itself.
inline constexpr u32 outside_mark_words = max_page_words / 4;
inline constexpr u32 mark_bytes_per_word = 12;

POLYHEAP_FN constexpr u32 inside_mark_bytes(u32 words) {
  return words <= outside_mark_words ? 0 : align_up(words * mark_bytes_per_word, 16U);
}

POLYHEAP_FN constexpr u32 typed_capacity(u32 slot_bytes) {
  u32 const slots = page_bytes / slot_bytes;
  if (words_for(slots) <= outside_mark_words) return slots;
  return greater((page_bytes - inside_mark_bytes(words_for(slots))) / slot_bytes,
                 outside_mark_words * 32);
}

POLYHEAP_FN constexpr u32 typed_slot_bytes(u32 bytes, u32 alignment, bool guarded) {
  return greater(align_up(bytes + (guarded ? guard_bytes : 0), greater(alignment, 8U)),
                 u32{min_slot_bytes});
}

}  // namespace polyheap::detail
