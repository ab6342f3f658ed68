/// \file
/// Passes over a container, which go type by type and so keep warps from diverging.
///
/// A pass visits each object that was live at its start once, and never a newborn. When it ends,
/// the pool's retired objects are destroyed. With no template arguments the function gets each
/// object as `Base&`. With a list of classes, as in `for_each<Fish, Shark>(sea, f)`, it gets only
/// objects of exactly those classes, as their own types; calls on a `final` class are then inlined.
#pragma once

#include <polyheap/detail/algorithms/pass.hpp>
#include <polyheap/detail/algorithms/reduce.hpp>
#include <polyheap/object_container.hpp>

namespace polyheap {

/// Calls `f(object)` for each object, in parallel and in no set order.
/// Does not synchronise, and can be captured in a graph.
template <class... Types, class Base, class F>
POLYHEAP_DETAIL_PER_IMAGE void for_each(object_container<Base> const& container, F f) {
  detail::run_pass<detail::for_each_body<Base, Types...>, Base, Types...>(
      detail::container_access::owner(container), "for_each", false, f);
}

/// Destroys the objects for which `predicate(object)` is true, after it has seen them all. A vector
/// keeps the order of the rest. Does not synchronise, and can be captured in a graph.
template <class... Types, class Base, class Predicate>
POLYHEAP_DETAIL_PER_IMAGE void erase_if(object_container<Base>& container, Predicate predicate) {
  detail::run_pass<detail::erase_if_body<Base, Types...>, Base, Types...>(
      detail::container_access::owner(container), "erase_if", true, predicate);
}

/// Combines `init` and each `f(object)` with `reduce`, which must be associative and commutative.
/// The order varies, and with it the rounding of a floating-point sum. Synchronises.
template <class... Types, class Base, class R, class Reduce, class F>
POLYHEAP_DETAIL_PER_IMAGE R transform_reduce(object_container<Base> const& container, R init,
                                             Reduce reduce, F f) {
  return detail::reduce_pass<Base, Types...>(detail::container_access::owner(container), init,
                                             reduce, f);
}

}  // namespace polyheap
