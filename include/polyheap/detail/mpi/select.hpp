// The pass that asks the user's function where each object goes.
#pragma once

#include <polyheap/detail/algorithms/visit.hpp>
#include <polyheap/detail/mpi/migration.hpp>
#include <polyheap/detail/packing/make_schema.hpp>

#include <cuda/std/concepts>
#include <cuda/std/iterator>

namespace polyheap::detail {

POLYHEAP_DEVICE inline void list_under(selection_plan const& plan, u32 key, void* object) {
  if (lane_group const peers = lane_group::active().with_same(key); peers.leads())
    atomically(plan.counts[key]).fetch_add(peers.size(), relaxed);
  if (u64 const position = take_index(plan.tally->listed); position < plan.capacity) {
    plan.keys[position] = key;
    plan.objects[position] = object;
  }
}

template <class Ranks>
concept range_of_ranks = requires(Ranks const& ranks) {
  requires cuda::std::integral<cuda::std::remove_cvref_t<decltype(*cuda::std::begin(ranks))>>;
  cuda::std::end(ranks);
};

template <bool Copying, class Base, class Classes>
struct select_body;

template <bool Copying, class Base, class... Classes>
struct select_body<Copying, Base, type_list<Classes...>> {
  template <class F>
  POLYHEAP_DEVICE static void run(pass_plan pass, selection_plan const& plan, F& f) {
    static_assert(visitor_of<F, Base>,
                  "polyheap: mpi::exchange and mpi::copy_to call their function with a reference "
                  "to the pool's base class, which this function does not take.");
    visit_objects<Base>(pass, [&](Base& object) {
      located const found = locate(cuda::std::addressof(object));
      if (((found.home->type != record_of<Classes>()) && ...))
        atomically(plan.tally->unlisted).store(1, relaxed);
      direct(plan, found.start(), f(object));
    });
  }

  template <class Ranks>
  POLYHEAP_DEVICE static void direct(selection_plan const& plan, void* object, Ranks const& ranks) {
    if constexpr (cuda::std::integral<Ranks>) {
      send(plan, object, static_cast<long long>(ranks));
    } else {
      static_assert(Copying && range_of_ranks<Ranks>,
                    "polyheap: the function of mpi::exchange returns a rank, as an integer. That "
                    "of mpi::copy_to may also return a range of them.");
      for (auto next = cuda::std::begin(ranks); next != cuda::std::end(ranks); ++next) {
        auto earlier = cuda::std::begin(ranks);
        while (*earlier != *next) ++earlier;
        if (earlier == next) send(plan, object, static_cast<long long>(*next));
      }
    }
  }

  POLYHEAP_DEVICE static void send(selection_plan const& plan, void* object, long long rank) {
    if (Copying && rank == mpi::no_rank) return;
    if (rank < 0 || rank >= plan.ranks) {
      if (atomically(plan.tally->misdirected).fetch_add(1, relaxed) == 0)
        plan.tally->bad_rank = rank;
      return;
    }
    bool const stays = !Copying && rank == plan.own_rank;
    if (!stays || plan.list_staying)
      list_under(plan, stays ? plan.ranks : static_cast<u32>(rank), object);
  }
};

// The result refers to both arguments.
template <bool Copying, class... Types, class Pool, class F>
POLYHEAP_DETAIL_PER_IMAGE selector selector_for(Pool const& pool, F const& f) {
  static_assert(sizeof...(Types) != 0,
                "polyheap: list the classes of the pool's objects, as in "
                "mpi::exchange<Fish, Shark>(sea, comm, rank_of).");
  return [&pool, &f](selection_plan const& plan) {
    using body = select_body<Copying, typename Pool::element_type, classes_of<Types...>>;
    auto const target = container_access::owner(pool).use();
    pass_plan const pass = target->begin_pass(false);
    run_blocks<body>(pool.stream(), pass.blocks, pass, plan, f);
    target->end_pass(pass, false);
  };
}

}  // namespace polyheap::detail
