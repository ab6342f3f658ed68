/// \file
/// An object_vector as device code sees it.
#pragma once

#include <polyheap/detail/containers/walk.hpp>
#include <polyheap/detail/objects/create.hpp>
#include <polyheap/handle.hpp>
#include <polyheap/heap_ref.hpp>

namespace polyheap {

/// A trivially copyable view of an object_vector, for kernels. It follows the vector's growth and
/// moves, and is valid until the vector dies.
template <class Base>
class vector_ref {
public:
  /// A view of no vector, to be assigned to.
  vector_ref() = default;

  /// \cond
  POLYHEAP_FN explicit vector_ref(detail::owner_view view) noexcept : view_(view) {}
  /// \endcond

  /// The number of elements, including any that other threads are still building.
  [[nodiscard]] POLYHEAP_FN cuda::std::size_t size() const {
    detail::require_device("vector_ref::size");
    return detail::lesser(detail::glance(order().size), order().capacity);
  }

  /// An element. The index is not checked.
  POLYHEAP_FN handle<Base> operator[](cuda::std::size_t index) const {
    detail::require_device("vector_ref::operator[]");
    return handle<Base>(static_cast<Base*>(order().handles[index]));
  }

  /// Builds a `T` after the vector's end. The elements of one kernel come in no set order, and are
  /// for later kernels to read.
  ///
  /// Returns null past object_vector::reserve() or if the heap is full, and the next synchronising
  /// host call then throws out_of_memory.
  template <class T, class... Args>
  POLYHEAP_DETAIL_INLINE T* emplace_back(Args&&... args) const {
    using namespace detail;
    require_device("vector_ref::emplace_back");
    activity const during = view_.owner->doing();
    if (during.now() != phase::idle && during.now() != phase::visiting) {
      record_fault(
          view_.heap,
          during.defers() ? fault_cause::push_while_appending : fault_cause::birth_while_clearing,
          record_of<T>(), 0);
      return nullptr;
    }
    slot_bits const slot =
        take_typed_slot<T>(view_.heap, view_.owner, fixed_offset_of_base<Base, T>(),
                           placing::anywhere, fault_cause::no_room);
    if (slot.bits == 0) return nullptr;
    u64 const index = take_index(order().size);
    if (during.defers() || index >= order().capacity) view_.owner->note_change(during);
    if (index >= order().capacity) {
      atomically(order().size).fetch_sub(1, relaxed);
      return_slot(view_.heap, slot,
                  page_terms::of(view_.heap, view_.heap.state_of(slot.page()).tag()));
      record_fault(view_.heap, fault_cause::past_reserve, record_of<T>(), order().capacity);
      return nullptr;
    }
    T* const object = construct_in_slot<Base, T>(view_.heap, slot, during.defers(),
                                                 cuda::std::forward<Args>(args)...);
    order().handles[index] = static_cast<cuda::std::remove_cv_t<Base>*>(object);
    return object;
  }

  /// The vector's heap.
  [[nodiscard]] POLYHEAP_FN heap_ref heap() const noexcept { return heap_ref(view_.heap); }

private:
  POLYHEAP_FN detail::order_state& order() const { return view_.owner->counts.order; }

  detail::owner_view view_{};
};

}  // namespace polyheap
