// The list of a device's heaps, by which an address finds its heap.
#pragma once

#include <polyheap/detail/heap/layout.hpp>

namespace polyheap::detail {

inline constexpr u64 address_granule = u64{2} << 20;  // heaps start at multiples of this

// Each linked image has a copy in constant memory, which the host keeps current. Every word makes
// sense alone, since kernels may run while the copy changes.
struct heap_table {
  struct row {
    u64 range;   // the heap_view, with the length in granules from bit 1 up; 0 if unused
    u64 extent;  // bytes that had metadata when this was written

    POLYHEAP_FN static constexpr u64 range_of(heap_view heap, u64 bytes) {
      return heap.word | divide_up(bytes, u64{address_granule}) << 1;
    }
  };

  u64 rows_used;
  u64 default_heap;  // a heap_view
  u64 device;        // a device_state*
  row rows[max_heaps];
};

}  // namespace polyheap::detail
