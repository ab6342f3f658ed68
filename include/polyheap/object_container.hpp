/// \file
/// The calls that object_pool and object_vector have in common.
#pragma once

#include <polyheap/detail/containers/container.hpp>

#include <cstddef>

namespace polyheap {

/// The base of object_pool and object_vector: a move-only owner of objects derived from `Base`.
///
/// A container owns its objects through its pages, so whatever happens to handles, each object is
/// destroyed exactly once, on the device. It keeps its heap alive, orders its work on its stream,
/// and is used by one host thread at a time. One that was moved from is empty. A call that
/// synchronises also throws the heap's recorded faults, and throws usage_error during graph
/// capture.
template <class Base>
class object_container {
  static_assert(std::is_class_v<Base>,
                "polyheap: a container's element type is the base class itself, as in "
                "object_vector<Shape>, and not a pointer or reference to it.");

public:
  using element_type = Base;        ///< The class that all elements derive from.
  using value_type = handle<Base>;  ///< What iterators point to.
  using size_type = std::size_t;    ///< Counts are 64-bit.

  /// Adds `count` objects, each built in place from `f(i)`, which returns a `T`. Synchronises.
  ///
  /// It is all or nothing. If room runs out, even inside a constructor, it destroys what it built,
  /// grows the heap and starts again, so `f` must be repeatable. It throws out_of_memory only at
  /// `max_bytes` or the end of the device's memory.
  template <class T, class F>
  POLYHEAP_DETAIL_PER_IMAGE void append(size_type count, F f) {
    detail::append_to<Base, T>(owner_, count, f);
  }

  /// Like append(), but `f(i, s)` chooses each type, by calling slot::emplace() on `s`.
  /// Synchronises.
  template <class F>
  POLYHEAP_DETAIL_PER_IMAGE void append_mixed(size_type count, F f) {
    detail::append_to<Base, detail::any_type>(owner_, count, f);
  }

  /// The number of objects whose exact type is `T`. Synchronises.
  template <class T>
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE size_type count() const {
    return detail::count_in<Base, T>(owner_);
  }

  /// Handles to the objects whose exact type is `T`; a vector's come in its order. Synchronises.
  template <class T>
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE snapshot<T> of() const {
    return detail::snapshot_of<Base, T>(owner_);
  }

  /// Destroys every object, in no set order, and gives the pages back to the heap, reserved ones
  /// too. A destructor may free other objects, but must not read its siblings. Does not
  /// synchronise.
  POLYHEAP_DETAIL_PER_IMAGE void clear() { owner_.use()->clear(); }

  /// Waits for the container's stream, and throws the heap's recorded faults. Synchronises.
  POLYHEAP_DETAIL_PER_IMAGE void synchronize() const { owner_.use()->synchronize("synchronize()"); }

  /// The Thrust execution policy for the container's stream.
  [[nodiscard]] auto policy() const { return detail::thrust_policy(stream()); }

  /// The stream that orders the container's work.
  [[nodiscard]] stream_ref stream() const noexcept { return owner_.stream(); }

  /// The CUDA device's ordinal; 0 on the cpu back end.
  [[nodiscard]] int device() const noexcept { return owner_.device(); }

protected:
  /// \cond
  object_container(heap& source, stream_ref stream, detail::bin_kind kind)
      : owner_(source, stream, kind) {}
  object_container(object_container&&) noexcept = default;
  object_container& operator=(object_container&&) noexcept = default;
  ~object_container() = default;

  friend detail::container_access;
  detail::store_owner owner_;
  /// \endcond
};

}  // namespace polyheap
