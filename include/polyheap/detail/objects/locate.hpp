// From any base of an object to its slot, with the checks that come before a destructor.
#pragma once

#include <polyheap/detail/heap/lookup.hpp>
#include <polyheap/detail/objects/typed_bins.hpp>

namespace polyheap::detail {

// What the static type of a pointer says about where it may point.
struct base_shape {
  u32 bytes;
  bool polymorphic;

  template <class Base>
  POLYHEAP_FN static constexpr base_shape of() {
    if constexpr (cuda::std::is_void_v<Base>) {
      return {~0U, false};
    } else {
      return {cuda::std::is_empty_v<Base> ? 0 : u32{alignof(Base)},
              cuda::std::is_polymorphic_v<Base>};
    }
  }
};

// A slot of a typed page. It need not hold an object.
struct located {
  heap_view heap;
  bin* home;
  slot_bits slot;
  u32 offset;  // of the address within the slot

  POLYHEAP_FN explicit operator bool() const { return home != nullptr; }
  POLYHEAP_FN char* start() const { return slot.address(heap, home->slot_bytes); }
  POLYHEAP_FN auto life() const { return life_of(heap, slot, home->capacity); }
  POLYHEAP_FN auto retired() const { return retired_of(heap, slot, home->capacity); }
  POLYHEAP_FN bool is_alive() const {
    return (page_marks::alive(life().load(acquire)) & slot.bits) != 0;
  }
  POLYHEAP_FN bool is_retired() const { return (retired().load(relaxed) & slot.bits) != 0; }

  POLYHEAP_FN void fail(fault_cause cause) const {
    record_bad_address(heap, cause, home->type, start() + offset);
  }
};

// `heap` is set if the address is in a heap, and `home` if it is also in a typed slot.
POLYHEAP_DETAIL_INLINE located locate(void const* address) {
  heap_view const heap = heap_of(address);
  if (!heap) return located{};
  u32 const tag = heap.state_of(heap.page_of(address)).tag();
  if (tag < first_typed_tag) return {heap, nullptr, {}, 0};
  bin& home = heap.bin_at(tag);
  slot_place const place = slot_place::of(heap, address, home);
  return {heap, place.inside ? &home : nullptr, place.slot, place.offset};
}

// Whether a base of this shape can start where the address points, in a live object. A polymorphic
// base that is not the first has a vtable in the group of the object's own, and that vtable has the
// distance back to the object's start two words below its address (Itanium C++ ABI, 2.5.2).
POLYHEAP_FN inline bool can_be_base(located const& found, base_shape shape) {
  constexpr uintptr_t largest_vtable_group = 1 << 16;
  if (found.offset == 0) return true;
  if (u64{found.offset} + shape.bytes > found.home->type->bytes) return false;
  if (!shape.polymorphic) return true;
  if (found.offset % sizeof(void*) != 0) return false;
  auto const* const words = reinterpret_cast<uintptr_t const*>(found.start());
  uintptr_t const vtable = words[found.offset / sizeof(void*)];
  if (vtable - words[0] >= largest_vtable_group || vtable == words[0] ||
      vtable % sizeof(void*) != 0)
    return false;
  return reinterpret_cast<uintptr_t const*>(vtable)[-2] + found.offset == 0;
}

// The slot whose object is to die, or nothing after a fault.
POLYHEAP_DETAIL_INLINE located locate_for_death(void const* address, base_shape shape) {
  located const found = locate(address);
  if (!found.heap) {
    record_stray(fault_cause::foreign_address, address);
  } else if (!found) {
    u32 const tag = found.heap.state_of(found.heap.page_of(address)).tag();
    fault_cause const cause = tag >= run_head_tag && tag < first_typed_tag ? fault_cause::raw_block
                                                                           : fault_cause::not_live;
    record_bad_address(found.heap, cause, nullptr, address);
  } else if (found.offset != 0 && found.is_alive() && !can_be_base(found, shape)) {
    found.fail(fault_cause::interior_address);
  } else {
    return found;
  }
  return located{};
}

}  // namespace polyheap::detail
