// Records a fault, without allocating.
#pragma once

#include <polyheap/detail/heap/layout.hpp>
#include <polyheap/detail/platform/thread.hpp>

namespace polyheap::detail {

// Sends this kernel's failures to allocate to `report`. The whole block calls this, and then meets
// at a barrier before it allocates.
POLYHEAP_DETAIL_INLINE void occupy(attempt_seat& seat, attempt_report* report) {
  if (thread_in_block() != 0) return;
  atomically(seat.report).store(report, relaxed);
  atomically(seat.launch).store(launch_id(), relaxed);
}

POLYHEAP_DETAIL_SLOW_PATH void record_fault(fault_log& log, fault_cause cause,
                                            type_record const* type, u64 value) {
  auto const kind = static_cast<u32>(kind_of(cause));
  lane_group const peers = lane_group::active_with(&log.counts[kind]);
  if (!peers.leads() || atomically(log.counts[kind]).fetch_add(peers.size(), acquire) != 0) return;
  fault& first = log.first[kind];
  first.cause = cause;
  first.type = type;
  first.value = value;
  first.mapped_pages = log.mapped_pages != nullptr ? peek(*log.mapped_pages) : 0;
  atomically_with_host(first.ready).store(1, release);
}

POLYHEAP_FN inline void record_fault(heap_view heap, fault_cause cause, type_record const* type,
                                     u64 value) {
  record_fault(heap.state().faults, cause, type, value);
}

POLYHEAP_FN inline void record_bad_address(heap_view heap, fault_cause cause,
                                           type_record const* type, void const* address) {
  record_fault(heap, cause, type, reinterpret_cast<uintptr_t>(address));
}

POLYHEAP_FN inline void fail_attempt(attempt_report& report, heap_view heap, fault_cause cause,
                                     type_record const* type, u64 bytes) {
  lane_group const peers = lane_group::active().with_same(bytes);
  if (!peers.leads()) return;
  atomically(report.failed_bytes)
      .fetch_add(lesser(bytes, u64{max_heap_bytes}) * peers.size(), relaxed);
  if (atomically(report.failures).fetch_add(peers.size(), relaxed) != 0) return;
  report.heap = heap.word;
  report.first = {cause, 1, type, bytes, peek(heap.state().mapped_pages)};
}

// Tells the append that this thread is part of, or else the heap, that there was no room.
POLYHEAP_DETAIL_SLOW_PATH void record_no_room(heap_view heap, fault_cause cause,
                                              type_record const* type, u64 bytes) {
  u64 const launch = launch_id();
  POLYHEAP_DETAIL_ROLLED
  for (attempt_seat& seat : heap.state().device->attempts) {
    if (launch != 0 && glance(seat.launch) == launch) {
      return fail_attempt(*peek(seat.report), heap, cause, type, bytes);
    }
  }
  record_fault(heap, cause, type, bytes);
}

}  // namespace polyheap::detail
