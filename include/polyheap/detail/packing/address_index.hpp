// What the packing kernels share: the table from addresses to numbers, and their reports.
#pragma once

#include <polyheap/detail/heap/fault.hpp>
#include <polyheap/detail/packing/plans.hpp>

namespace polyheap::detail {

// Open addressing with linear probing. The table is never full, and nothing leaves it.
POLYHEAP_FN inline u64 first_slot(address_index const& index, void const* object) {
  u64 const mixed = reinterpret_cast<uintptr_t>(object) * 0x9e3779b97f4a7c15ULL;
  return ((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ULL >> 20) % index.slot_count;
}

POLYHEAP_FN inline u64 next_slot(address_index const& index, u64 slot) {
  return slot + 1 != index.slot_count ? slot + 1 : 0;
}

// False if the table has that entry already.
POLYHEAP_FN inline bool add_entry(address_index const& index, void const* object, u64 entry) {
  for (u64 slot = first_slot(index, object);; slot = next_slot(index, slot)) {
    u64 seen = peek(index.slots[slot]);
    if (seen == 0 && atomically(index.slots[slot]).compare_exchange_strong(seen, entry, relaxed))
      return true;
    if (seen == entry) return false;
  }
}

// The number of a whole object plus one, or 0 if it has none.
POLYHEAP_FN inline u64 link_to(address_index const& index, void const* object) {
  if (index.slot_count == 0) return 0;
  for (u64 slot = first_slot(index, object);; slot = next_slot(index, slot)) {
    u64 const link = index.slots[slot];
    if (link == 0 || index.objects[link - 1] == object) return link;
  }
}

// Where an address that is `inside` bytes into an object is to point after the plan's objects
// leave.
POLYHEAP_FN inline void const* forwarded(relink_plan const& plan, void const* address, u32 inside) {
  char const* const object = static_cast<char const*>(address) - inside;
  u64 const link = link_to(plan.leaving, object);
  if (link == 0 || link_to(plan.spared, object) != 0) return address;
  return plan.arrived != nullptr ? static_cast<char*>(plan.arrived[link - 1]) + inside : nullptr;
}

POLYHEAP_FN inline void report_problem(packing_report& report, packing_report met) {
  if (peek(report.taken) != 0 || atomically(report.taken).exchange(1, relaxed) != 0) return;
  report.problem = met.problem;
  report.column = met.column;
  report.type = met.type;
  report.owner = met.owner;
}

// The whole block calls this before it allocates. A kernel that cannot allocate gets no seat.
POLYHEAP_DETAIL_INLINE void take_seat(attempt_ticket ticket) {
  if (ticket.seat == nullptr) return;
  occupy(*ticket.seat, ticket.report);
  sync_block();
}

}  // namespace polyheap::detail
