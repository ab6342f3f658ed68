// The two deaths of an object: destroy, which is immediate, and retire, which waits for a sweep.
#pragma once

#include <polyheap/detail/objects/locate.hpp>

namespace polyheap::detail {

POLYHEAP_FN constexpr u32 index_in_page(slot_bits slot) {
  return slot.word_in_page() * 32 + lowest_bit(slot.bits);
}

// Tells weak pointers that the object in a slot is dead.
POLYHEAP_DETAIL_INLINE void end_generation(u32* generations, u32 index) {
  if (generations != nullptr) atomically(generations[index]).fetch_add(1, relaxed);
}

// Clears the life of each calling lane's object. True for the one caller that found it alive.
POLYHEAP_DETAIL_INLINE bool end_life(located const& found) {
  word_peers const peers = peers_of(found.heap, found.slot);
  u32 ended = 0;
  if (peers.lanes.leads())
    ended =
        page_marks::alive(found.life().fetch_and(~page_marks::both_halves(peers.bits), relaxed));
  return peers.won(ended & peers.bits, found.slot.bits);
}

// Frees the slot of an object whose destructor has run.
POLYHEAP_DETAIL_INLINE void free_object_slot(located const& found) {
  if (found.heap.checked()) {
    quarantine_block(found.heap, found.start());
    return;
  }
  forbid_access(found.start(), found.home->slot_bytes);
  return_slot(found.heap, found.slot, {found.heap.tag_of(found.home), found.home->capacity});
}

POLYHEAP_DETAIL_SLOW_PATH void destroy_object(void const* address, base_shape shape) {
  located const found = locate_for_death(address, shape);
  if (!found) return;
  bin const& home = *found.home;
  if (home.contained()) {
    activity const during = home.owner->doing();
    if (during.now() == phase::clearing) return;  // the sweep destroys each sibling once
    if (home.kind == bin_kind::vector_object) return found.fail(fault_cause::vector_element);
    if (found.is_retired()) return found.fail(fault_cause::not_live);
    home.owner->note_change(during);
  }
  if (!end_life(found)) return found.fail(fault_cause::not_live);
  if (home.type->destroy != nullptr) home.type->destroy(found.start(), {});
  if (home.contained()) {
    end_generation(atomically(found.heap.descriptor(found.slot.page()).generations).load(acquire),
                   index_in_page(found.slot));
  }
  free_object_slot(found);
}

POLYHEAP_DETAIL_INLINE bool retire_object(void const* address, base_shape shape) {
  located const found = locate_for_death(address, shape);
  if (!found) return false;
  bin const& home = *found.home;
  activity const during = home.contained() ? home.owner->doing() : activity{};
  if (during.now() == phase::clearing) return false;
  if (home.kind != bin_kind::pool_object) {
    found.fail(home.contained() ? fault_cause::vector_element : fault_cause::not_in_pool);
    return false;
  }
  if (!found.is_alive()) {
    if (!found.is_retired()) found.fail(fault_cause::not_live);
    return false;
  }
  if ((found.retired().fetch_or(found.slot.bits, relaxed) & found.slot.bits) != 0) return false;
  if (!during.defers()) found.life().fetch_and(~page_marks::both_halves(found.slot.bits), release);
  home.owner->note_change(during);
  return true;
}

}  // namespace polyheap::detail
