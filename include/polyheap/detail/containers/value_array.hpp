// The device-side state of a concurrent_vector.
#pragma once

#include <polyheap/config.hpp>

namespace polyheap::detail {

// Tickets below the capacity are places in the array. Later ones spill into a pool of the heap.
struct value_array {
  void* values;
  u64 capacity;
  u64 may_spill;
  alignas(128) u64 tickets;
};

}  // namespace polyheap::detail
