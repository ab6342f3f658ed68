// Addresses of device functions and variables, for host code and kernels alike.
#pragma once

#include <polyheap/detail/heap/this_image.hpp>
#include <polyheap/detail/platform/sides.hpp>

namespace polyheap::detail {

template <class Pointer, class Getter>
struct get_address {
  POLYHEAP_DEVICE static Pointer in_kernel() { return Getter::get(); }
  POLYHEAP_DETAIL_PER_IMAGE static Pointer on_host() {
    return reinterpret_cast<Pointer>(address_on_device<Getter>());
  }
};

// What `Getter::get()` gives in a kernel.
template <class Pointer, class Getter>
POLYHEAP_DETAIL_PER_IMAGE POLYHEAP_DETAIL_INLINE Pointer device_side() {
  return on_this_side<Pointer, get_address<Pointer, Getter>>();
}

}  // namespace polyheap::detail
