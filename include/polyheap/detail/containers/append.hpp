// The kernel of one try at append or append_mixed.
#pragma once

#include <polyheap/slot.hpp>

namespace polyheap::detail {

struct any_type;

// Builds a T from each `f(i)`, or for any_type, lets `f(i, slot)` choose.
template <class Base, class T>
struct append_body {
  template <class F>
  POLYHEAP_DEVICE static void fill(pending_element<Base>& element, size_t index, F& f) {
    if constexpr (cuda::std::is_same_v<T, any_type>) {
      static_assert(
          requires { f(index, slot<Base>(element)); },
          "polyheap: append_mixed calls f(i, slot) with a std::size_t and a ph::slot<Base>, which "
          "this function does not take.");
      f(index, slot<Base>(element));
    } else {
      static_assert(
          requires(void* place) { ::new (place) T(f(index)); },
          "polyheap: append<T> calls f(i) with a std::size_t, and f must return a T or the "
          "argument of one of its constructors.");
      element.template build<T>([&](void* place) { return ::new (place) T(f(index)); });
    }
  }

  template <class F>
  POLYHEAP_DEVICE static void run(append_plan plan, F& f) {
    attempt_report& report = plan.view.owner->counts.attempt;
    if (thread_in_block() == 0) {
      atomically(plan.seat->report).store(&report, relaxed);
      atomically(plan.seat->launch).store(launch_id(), relaxed);
    }
    join_activity(*plan.view.owner, phase::building);

    run_cache& cache = block_shared<run_cache[block_warps]>()[warp_in_block()];
    u64 const share = align_up<u64>(divide_up(plan.count, warp_count()), 32);
    u64 const end = lesser(plan.count, share * (warp_index() + 1));
    u64 const first = lesser(end, share * warp_index());
    cache.open(plan, end - first);
    u32 empty = 0;
    for (u64 row = first; row < end; row += warp_lanes) {
      pending_element<Base> element{plan.view.heap, &cache};
      if (u64 const index = row + lane_group::lane(); index < end) {
        fill(element, index, f);
        if (plan.handles != nullptr)
          plan.handles[index] = const_cast<cuda::std::remove_cv_t<Base>*>(element.built);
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
