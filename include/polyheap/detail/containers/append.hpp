// The kernels of one try at append and append_mixed.
#pragma once

#include <polyheap/slot.hpp>

namespace polyheap::detail {

struct any_type;

POLYHEAP_DETAIL_INLINE void begin_append(append_plan const& plan) {
  occupy(*plan.seat, &plan.view.owner->counts.attempt);
  join_activity(*plan.view.owner, phase::building);
}

template <class Base>
POLYHEAP_DETAIL_INLINE void store_handle(append_plan const& plan, u64 index, Base* object) {
  if (plan.handles != nullptr)
    plan.handles[index] = const_cast<cuda::std::remove_cv_t<Base>*>(object);
}

// In a whole page an element's index alone gives its slot. Null if there is no room.
POLYHEAP_DETAIL_INLINE char* place_in_page(append_plan const& plan, u64 nth_page, u64 offset,
                                           type_record const* type, u32 base_offset) {
  u32 const page = nth_page < plan.whole_page_count ? plan.whole_pages[nth_page] : no_page;
  return page != no_page ? plan.view.heap.page_start(page) + offset
                         : take_directly(plan.view, type, base_offset, plan.last_spread);
}

// Builds a T from each `f(i)`.
template <class Base, class T>
struct append_body {
  template <class F>
  POLYHEAP_DEVICE static void run(append_plan plan, F& f) {
    static_assert(
        requires(void* place) { ::new (place) T(f(size_t{})); },
        "polyheap: append<T> calls f(i) with a std::size_t, and f must return a T or the "
        "argument of one of its constructors.");
    using shape = slot_shape<T>;
    begin_append(plan);
    heap_view const heap = plan.view.heap;
    for_each_index(plan.count, [&](size_t index) {
      u64 const nth_page =
          heap.guarded() ? index / shape::guarded_capacity : index / shape::plain_capacity;
      char* const place = place_in_page(
          plan, nth_page, (index - nth_page * shape::capacity(heap)) * shape::bytes(heap),
          record_of<T>(), fixed_offset_of_base<Base, T>());
      if (place == nullptr) return;
      hand_out(heap, place, sizeof(T));
      T* const object = ::new (shape::place(place)) T(f(index));
      learn_base_offset<Base>(heap, object);
      store_handle<Base>(plan, index, object);
    });
  }
};

// Lets each `f(i, slot)` choose a type.
template <class Base>
struct append_body<Base, any_type> {
  template <class F>
  POLYHEAP_DEVICE static void run(append_plan plan, F& f) {
    static_assert(
        requires(slot<Base> offered) { f(size_t{}, offered); },
        "polyheap: append_mixed calls f(i, slot) with a std::size_t and a ph::slot<Base>, which "
        "this function does not take.");
    begin_append(plan);
    attempt_report& report = plan.view.owner->counts.attempt;
    run_cache& cache = block_shared<run_cache[block_warps]>()[warp_in_block()];
    u64 const share = align_up<u64>(divide_up(plan.count, warp_count()), 32);
    u64 const end = lesser(plan.count, share * (warp_index() + 1));
    u64 const first = lesser(end, share * warp_index());
    cache.open(plan, end - first);
    u32 empty = 0;
    for (u64 row = first; row < end; row += warp_lanes) {
      pending_element<Base> element{plan.view.heap, &cache};
      if (u64 const index = row + lane_group::lane(); index < end) {
        f(static_cast<size_t>(index), slot<Base>(element));
        store_handle(plan, index, element.built);
        if (element.fills == 0) ++empty;
        if (element.fills > 1) atomically(report.refilled_slots).fetch_add(1, relaxed);
      }
      cache.next_row(element.direct, row + warp_lanes - first);
    }
    cache.close();
    if (empty != 0) atomically(report.empty_slots).fetch_add(empty, relaxed);
  }
};

}  // namespace polyheap::detail
