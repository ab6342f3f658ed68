/// \file
/// Asking for an object's exact type in device code, which has no `dynamic_cast` or `typeid`.
#pragma once

#include <polyheap/detail/heap/lookup.hpp>
#include <polyheap/detail/objects/typed_bins.hpp>
#include <polyheap/handle.hpp>

#include <cuda/std/memory>

namespace polyheap {
namespace detail {

template <class T, class Like>
using const_like = cuda::std::conditional_t<cuda::std::is_const_v<Like>, T const, T>;

struct typed_address {
  heap_view heap;
  type_record const* type;

  // A page's type cannot change under a live object, so the SM's cached copy is good.
  POLYHEAP_FN explicit typed_address(void const* address)
      : heap(heap_of(address)),
        type(heap ? glance(heap.descriptor(heap.page_of(address)).type) : nullptr) {}

  template <class T, class Base>
  POLYHEAP_FN const_like<T, Base>* as(Base* object) const {
    using plain = cuda::std::remove_const_t<T>;
    static_assert(cuda::std::is_void_v<Base> || cuda::std::is_base_of_v<Base, T> ||
                      cuda::std::is_same_v<Base const, T const>,
                  "polyheap: the class asked for does not derive from the object's static type, so "
                  "it can never match.");
    if (type != record_of<plain>()) return nullptr;
    auto const address = reinterpret_cast<uintptr_t>(object);
    auto const in_page = static_cast<u32>(address % page_bytes);
    u32 const offset =
        heap.guarded() ? in_page % slot_shape<plain>::guarded : in_page % slot_shape<plain>::plain;
    auto* const whole = reinterpret_cast<const_like<T, Base>*>(address - offset);
    if constexpr (cuda::std::is_convertible_v<T const*, Base const*>) {
      if (static_cast<Base const*>(whole) != object) return nullptr;  // a member, not a base
    }
    return whole;
  }
};

POLYHEAP_DETAIL_CALLS_USER_CODE
template <class Base, class F>
POLYHEAP_DETAIL_INLINE decltype(auto) visit_as(typed_address /*found*/, Base& object, F& f) {
  return f(object);
}

POLYHEAP_DETAIL_CALLS_USER_CODE
template <class Base, class F, class First, class... Rest>
POLYHEAP_DETAIL_INLINE auto visit_as(typed_address found, Base& object, F& f, First* /*tag*/,
                                     Rest*... rest) -> decltype(f(object)) {
  if (auto* const exact = found.as<First>(cuda::std::addressof(object))) return f(*exact);
  return visit_as(found, object, f, rest...);
}

}  // namespace detail

/// The object as a `T` if that is its exact type, and otherwise null. It needs no declaration in
/// the class. Null, too, for null and for an object that polyheap did not build.
template <class T, class Base>
POLYHEAP_FN detail::const_like<T, Base>* exact_cast(Base* object) {
  detail::require_device("ph::exact_cast");
  return detail::typed_address(object).as<T>(object);
}

/// \copydoc exact_cast
template <class T, class Base>
POLYHEAP_FN detail::const_like<T, Base>* exact_cast(handle<Base> object) {
  return polyheap::exact_cast<T>(object.get());
}

/// Whether exact_cast() of this pointer or handle would succeed.
template <class T, class Pointer>
POLYHEAP_FN bool is_exactly(Pointer object) {
  return polyheap::exact_cast<T>(object) != nullptr;
}

/// Calls `f` with the object as its exact type if that is one of `Types`, and otherwise as `Base`.
/// Returns what `f` returns. Calls on a `final` class are then inlined.
template <class... Types, class Base, class F>
POLYHEAP_DETAIL_INLINE decltype(auto) visit(Base& object, F&& f) {
  detail::require_device("ph::visit");
  return detail::visit_as(detail::typed_address(cuda::std::addressof(object)), object, f,
                          static_cast<Types*>(nullptr)...);
}

/// \copydoc visit
template <class... Types, class Base, class F>
POLYHEAP_DETAIL_INLINE decltype(auto) visit(handle<Base> object, F&& f) {
  return polyheap::visit<Types...>(*object, f);
}

}  // namespace polyheap
