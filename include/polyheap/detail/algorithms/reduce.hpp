// The kernels of transform_reduce. A reduction has no identity, so a partial result may be absent.
#pragma once

#include <polyheap/detail/algorithms/pass.hpp>

namespace polyheap::detail {

template <class R>
struct partial {
  alignas(R) unsigned char storage[sizeof(R)];
  bool present;

  POLYHEAP_FN R& value() { return *reinterpret_cast<R*>(storage); }

  template <class Reduce>
  POLYHEAP_DEVICE void add(R const& term, Reduce& reduce) {
    R const sum = present ? static_cast<R>(reduce(value(), term)) : term;
    ::new (static_cast<void*>(storage)) R(sum);
    present = true;
  }

  // Combines the results of a whole warp, and stores that at the warp's place in `results`.
  template <class Reduce>
  POLYHEAP_DEVICE void store_for_warp(partial* results, Reduce& reduce) {
    u32 const lane = lane_group::lane();
    for (u32 step = warp_lanes / 2; step != 0; step /= 2) {
      partial other = *this;
      lane_group::warp().fetch(other, lane + step);
      if (lane < step && other.present) add(other.value(), reduce);
    }
    if (lane == 0) results[warp_index()] = *this;
  }
};

template <class Base, class... Types>
struct transform_reduce_body {
  template <class R, class Reduce, class F>
  POLYHEAP_DEVICE static void run(pass_plan plan, partial<R>* results, Reduce& reduce, F& f) {
    require_visitor<F, Base, Types...>();
    partial<R> sum{};
    visit_objects<Base, Types...>(
        plan, [&](auto& object) { sum.add(static_cast<R>(f(object)), reduce); });
    sum.store_for_warp(results, reduce);
  }
};

// Folds `count` partial results, and `first` if it is present, into one for each warp.
struct fold_body {
  template <class R, class Reduce>
  POLYHEAP_DEVICE static void run(partial<R>* terms, u64 count, partial<R> first,
                                  partial<R>* results, Reduce& reduce) {
    partial<R> sum = block_index() == 0 && thread_in_block() == 0 ? first : partial<R>{};
    for_each_index(count, [&](size_t i) {
      if (partial<R> term = terms[i]; term.present) sum.add(term.value(), reduce);
    });
    sum.store_for_warp(results, reduce);
  }
};

template <class Base, class... Types, class R, class Reduce, class F>
POLYHEAP_DETAIL_PER_IMAGE R reduce_pass(store_owner const& owner, R const& init,
                                        Reduce const& reduce, F const& f) {
  static_assert(std::is_trivially_copyable_v<R>,
                "polyheap: transform_reduce copies its result to the host byte by byte, so its "
                "type must be trivially copyable.");
  (require_element<Base, Types>(), ...);
  trace_scope const trace("transform_reduce");
  stream_ref const stream = owner.stream();
  auto const target = owner.use();
  refuse_capture(stream, "transform_reduce()");
  pass_plan const plan = target->begin_pass(false);
  u32 const blocks = std::min(plan.blocks, 4 * resident_blocks());
  u64 const warps = u64{blocks} * block_warps;
  auto* const terms =
      static_cast<partial<R>*>(target->scratch((warps + block_warps) * sizeof(partial<R>)));
  mailbox const result(sizeof(partial<R>));
  partial<R> first{{}, true};
  std::memcpy(first.storage, static_cast<void const*>(&init), sizeof(R));

  run_blocks<transform_reduce_body<Base, Types...>>(stream, blocks, plan, terms, reduce, f);
  target->end_pass(plan, false);
  run_blocks<fold_body>(stream, 1, terms, warps, first, terms + warps, reduce);
  run_grid<fold_body>(stream, 1, warp_lanes, terms + warps, u64{block_warps}, partial<R>{},
                      result.as<partial<R>>(), reduce);
  target->synchronize("transform_reduce()");
  return result.read<R>();
}

}  // namespace polyheap::detail
