// The device-side state of a container: its bins, the list of its pages, and its order.
#pragma once

#include <polyheap/detail/heap/layout.hpp>

namespace polyheap::detail {

enum class phase : u32 { idle, visiting, building, sweeping, clearing };

// What a container's kernel is doing, and how many directory entries there were when it began.
// Every block sets or reads this word before it runs user code. So no page opens before the extent
// is fixed, and all entries below the extent were written by earlier kernels.
struct activity {
  u64 word;

  POLYHEAP_FN static constexpr activity of(phase now, u32 extent) {
    return {u64{static_cast<u32>(now)} << 32 | extent};
  }
  POLYHEAP_FN constexpr phase now() const { return static_cast<phase>(word >> 32); }
  POLYHEAP_FN constexpr u32 extent() const { return static_cast<u32>(word); }

  // Whether births and retirements stay hidden until the next sweep.
  POLYHEAP_FN constexpr bool defers() const {
    return now() == phase::visiting || now() == phase::building;
  }
};

// A tag of 0 is a hole.
struct alignas(8) directory_entry {
  u32 page;
  u32 tag;
};

// A vector's handles. Threads that find it full overshoot `size` for a moment.
struct order_state {
  void** handles;
  u64 capacity;
  u64 size;
};

struct owner_counts {
  u32 entries;  // in the directory, holes included
  u32 pages;
  attempt_report attempt;
  order_state order;
};

// The directory lists every page of the owner once. Allocating threads append to it, and only a
// sweep removes pages. The first entries are here; the others are in segments, which are pages of
// the heap, and whose numbers plus one follow this struct.
struct owner_state {
  static constexpr u32 near_entries = 64;
  static constexpr u32 segment_entries = page_bytes / sizeof(directory_entry);

  heap_view heap;
  u64 current;     // an activity
  u32 changed[2];  // whether a sweep has work; [1] collects the changes made during a sweep
  bin_kind kind;
  alignas(128) bin_table types;
  alignas(128) owner_counts counts;
  u32 blocks_done;  // of a sweep
  u64 tallies[2];   // for kernels that count
  directory_entry near[near_entries];

  POLYHEAP_FN u32* segments() { return reinterpret_cast<u32*>(this + 1); }

  POLYHEAP_FN static constexpr u32 segments_for(u32 entries) {
    return entries <= near_entries ? 0 : divide_up(entries - near_entries, u32{segment_entries});
  }

  POLYHEAP_FN directory_entry& entry(u32 index) {
    if (index < near_entries) return near[index];
    index -= near_entries;
    u32 const page = peek(segments()[index / segment_entries]) - 1;
    return reinterpret_cast<directory_entry*>(heap.page_start(page))[index % segment_entries];
  }

  // It does not change while user code runs.
  POLYHEAP_FN activity doing() { return {glance(current)}; }

  POLYHEAP_FN void note_change(activity during) {
    u32& flag = changed[during.now() == phase::sweeping ? 1 : 0];
    if (glance(flag) == 0) atomically(flag).store(1, relaxed);
  }
};

}  // namespace polyheap::detail
