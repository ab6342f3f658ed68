/// \file
/// Ending an object's life in device code.
#pragma once

#include <polyheap/detail/objects/destroy.hpp>
#include <polyheap/handle.hpp>

namespace polyheap {

/// Destroys an object of a heap or a pool at once, through any of its bases, and frees its slot.
///
/// The destructor need not be virtual. No other thread may be using the object, and that includes
/// a pass that has yet to visit it: use retire() there. Null is ignored. A foreign, interior or
/// dead address, or a vector's element, records an invalid_free and changes nothing.
template <class Base>
POLYHEAP_FN void destroy(Base* object) {
  if (object == nullptr) return;
  detail::require_device("ph::destroy");
  detail::destroy_object(object, detail::base_shape::of<Base>());
}

/// \copydoc destroy
template <class Base>
POLYHEAP_FN void destroy(handle<Base> object) {
  polyheap::destroy(object.get());
}

/// The safe death of a pool's object. Returns true to exactly one caller.
///
/// The object stays readable until the pool's current or next pass ends, or until
/// object_pool::collect(), and is destroyed then. No later pass visits it. Null returns false.
template <class Base>
POLYHEAP_FN bool retire(Base* object) {
  if (object == nullptr) return false;
  detail::require_device("ph::retire");
  return detail::retire_object(object, detail::base_shape::of<Base>());
}

/// \copydoc retire
template <class Base>
POLYHEAP_FN bool retire(handle<Base> object) {
  return polyheap::retire(object.get());
}

}  // namespace polyheap
