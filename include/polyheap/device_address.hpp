/// \file
/// Plain pointers to device functions, from the host.
#pragma once

#include <polyheap/detail/objects/device_side.hpp>

namespace polyheap {
namespace detail {

template <class Signature, Signature* Function>
struct function_getter {
  POLYHEAP_DEVICE static Signature* get() { return Function; }
};

}  // namespace detail

/// The address by which kernels on the current device call `Function`.
///
///     float (*invert)(float) = ph::device_address<float(float), inverse>();
///
/// `Signature` picks the overload or the instance of a template. The host may store and copy the
/// result, but only kernels of the same executable or shared library may call it. In a kernel this
/// is just `&Function`. The host's first call for each function waits for a kernel on a stream of
/// its own, which is safe during graph capture.
template <class Signature, Signature* Function>
[[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE POLYHEAP_FN Signature* device_address() {
  return detail::device_side<Signature*, detail::function_getter<Signature, Function>>();
}

}  // namespace polyheap
