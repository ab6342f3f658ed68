/// \file
/// The iterator that containers give to Thrust and CUB.
#pragma once

#include <polyheap/detail/platform/thrust_for_each.hpp>
#include <polyheap/handle.hpp>

#include <thrust/iterator/iterator_adaptor.h>
#include <thrust/iterator/iterator_categories.h>

namespace polyheap {

/// A random-access iterator over handles in device memory, with Thrust's device tag.
///
/// Its reference is a real `handle<Base>&`. So algorithms that reorder move the handles and leave
/// the objects in place, and a lambda may take `Base&` or the handle. Dereferencing it in host code
/// of the cuda back end throws usage_error.
template <class Base>
class handle_iterator
    : public thrust::iterator_adaptor<handle_iterator<Base>, handle<Base>*, handle<Base>,
                                      thrust::device_system_tag,
                                      thrust::random_access_traversal_tag, handle<Base>&> {
  using adaptor = thrust::iterator_adaptor<handle_iterator<Base>, handle<Base>*, handle<Base>,
                                           thrust::device_system_tag,
                                           thrust::random_access_traversal_tag, handle<Base>&>;

public:
  /// An iterator to nothing.
  POLYHEAP_FN handle_iterator() : adaptor(nullptr) {}

  /// An iterator to the handle at this device address.
  POLYHEAP_FN explicit handle_iterator(handle<Base>* position) : adaptor(position) {}

  /// \cond
  // `thrust::for_each` finds this through its arguments.
  template <class Policy, class F>
  POLYHEAP_FN friend handle_iterator for_each(detail::thrust_device_policy<Policy>& policy,
                                              handle_iterator first, handle_iterator last, F f) {
    detail::call_one_per_thread(policy, first, last - first, f);
    return last;
  }
  /// \endcond

private:
  friend thrust::iterator_core_access;

  POLYHEAP_FN handle<Base>& dereference() const {
    detail::require_device("dereferencing a container's iterator");
    return *this->base();
  }
};

}  // namespace polyheap
