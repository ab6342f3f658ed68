// Finds the heap of an address, and the default heap, in device code.
#pragma once

#include <polyheap/detail/heap/fault.hpp>
#include <polyheap/detail/heap/heap_table.hpp>

namespace polyheap::detail {

POLYHEAP_DETAIL_PER_IMAGE inline POLYHEAP_DETAIL_CONSTANT heap_table known_heaps;

#ifndef __CUDACC_RTC__
heap_view make_default_heap();
#endif

#if POLYHEAP_DETAIL_KERNEL_PASS

// No heap if the address is not in a page that has metadata.
POLYHEAP_DETAIL_INLINE heap_view heap_of(void const* address) {
  u64 const rows = read_constant(known_heaps.rows_used);
  for (u32 i = 0; i < rows; ++i) {
    u64 const range = read_constant(known_heaps.rows[i].range);
    u64 const offset = reinterpret_cast<uintptr_t>(address) - (range & ~(address_granule - 1));
    if (offset >= range % address_granule / 2 * address_granule) continue;
    heap_view const heap{range & ~(address_granule - 2)};
    bool const known = offset < read_constant(known_heaps.rows[i].extent) ||
                       offset / page_bytes < peek(heap.state().page_limit);
    return known ? heap : heap_view{};
  }
  return heap_view{};
}

POLYHEAP_DETAIL_SLOW_PATH void record_stray(fault_cause cause, void const* address) {
  auto* const device = reinterpret_cast<device_state*>(read_constant(known_heaps.device));
  if (device == nullptr) stop("an address was freed before any heap was made");
  record_fault(device->strays, cause, nullptr, reinterpret_cast<uintptr_t>(address));
}

POLYHEAP_DETAIL_INLINE heap_view default_heap_view() {
  heap_view const heap{read_constant(known_heaps.default_heap)};
  if (heap) return heap;
#if POLYHEAP_CUDA
  stop(
      "this kernel uses the default heap, which does not exist yet. Call ph::default_heap() on "
      "the host before launching your own kernel.");
  return {};
#else
  return make_default_heap();
#endif
}

#else

POLYHEAP_DETAIL_INLINE heap_view heap_of(void const* /*address*/) { return {}; }
POLYHEAP_DETAIL_INLINE void record_stray(fault_cause /*cause*/, void const* /*address*/) {}
POLYHEAP_DETAIL_INLINE heap_view default_heap_view() { return make_default_heap(); }

#endif

}  // namespace polyheap::detail
