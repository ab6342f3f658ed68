// The kernels of a host emplace: one for a single object, and two for a batch.
#pragma once

#include <polyheap/detail/containers/store.hpp>
#include <polyheap/detail/objects/arguments.hpp>
#include <polyheap/detail/objects/create.hpp>
#include <polyheap/detail/platform/kernel.hpp>

#include <cuda/std/tuple>

namespace polyheap::detail {

POLYHEAP_DETAIL_INLINE void count_element(placement const& where) {
  owner_state& owner = *where.view.owner;
  if (owner.kind == bin_kind::vector_object)
    atomically(owner.counts.order.size).fetch_max(where.index + 1, relaxed);
}

using emplace_thunk = void (*)(placement const&, void*, signature_tag<5>);

template <class Base, class T, class... Args>
struct emplace_body {
  using packed = cuda::std::tuple<typename courier<Args>::sent...>;

  POLYHEAP_DEVICE static Base* build(placement const& where,
                                     typename courier<Args>::sent&... args) {
    heap_view const heap = where.view.heap;
    slot_bits const slot =
        slot_place::of(heap, where.slot, slot_shape<T>::bytes(heap), slot_shape<T>::capacity(heap))
            .slot;
    Base* const object =
        construct_in_slot<Base, T>(heap, slot, false, courier<Args>::receive(args, heap)...);
    owner_state& owner = *where.view.owner;
    if (owner.kind == bin_kind::vector_object) {
      owner.counts.order.handles[where.index] = const_cast<cuda::std::remove_cv_t<Base>*>(object);
    }
    return object;
  }

  POLYHEAP_DEVICE static void run(placement where, Base** result,
                                  typename courier<Args>::sent&... args) {
    count_element(where);
    Base* const object = build(where, args...);
    if (result != nullptr) *result = object;
  }

  template <size_t... Index>
  POLYHEAP_DEVICE static void unpack(placement const& where, [[maybe_unused]] packed& args,
                                     std::index_sequence<Index...> /*indices*/) {
    build(where, cuda::std::get<Index>(args)...);
  }

  POLYHEAP_DEVICE static void thunk(placement const& where, void* args, signature_tag<5> /*tag*/) {
    unpack(where, *static_cast<packed*>(args), std::index_sequence_for<Args...>{});
  }

  POLYHEAP_DEVICE static emplace_thunk get() { return &thunk; }
};

// First all threads build the objects that are independent. Then one thread builds the rest.
struct batch_body {
  POLYHEAP_DEVICE static void run(queued_emplace const* queue, u64 count, bool in_turn) {
    auto const build = [&](size_t i) {
      queued_emplace const& next = queue[i];
      if (!in_turn) count_element(next.where);
      if (next.in_turn != in_turn) return;
      auto* const args =
          reinterpret_cast<char*>(const_cast<queued_emplace*>(queue)) + next.arguments;
      reinterpret_cast<emplace_thunk>(next.thunk)(next.where, args, {});
    };
    if (in_turn) {
      for (size_t i = 0; i < count; ++i) build(i);
    } else {
      for_each_index(count, build);
    }
  }
};

}  // namespace polyheap::detail
