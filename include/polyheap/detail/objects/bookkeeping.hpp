// Blocks that smart pointers keep beside the objects.
#pragma once

#include <polyheap/detail/heap/checked.hpp>

namespace polyheap::detail {

// A block for free_internal(), or null after a fault.
POLYHEAP_FN inline void* allocate_bookkeeping(heap_view heap, u32 bytes) {
  void* block = allocate_internal(heap, bytes);
  if (block == nullptr && heap.checked()) {
    drain_quarantine(heap);
    block = allocate_internal(heap, bytes);
  }
  if (block == nullptr) record_no_room(heap, fault_cause::no_room, nullptr, bytes);
  return block;
}

}  // namespace polyheap::detail
