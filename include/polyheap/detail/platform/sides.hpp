// For calls that work both in host code and in kernels, but not in the same way.
#pragma once

#include <polyheap/config.hpp>

#if POLYHEAP_CUDA
#include <dlfcn.h>
#endif

namespace polyheap::detail {

// Calls `Action::in_kernel` or `Action::on_host`. The cpu back end needs only the first. This is no
// `if constexpr`, since nvcc drops a kernel that only its host pass has seen.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class Result, class Action, class... Args>
POLYHEAP_DETAIL_PER_IMAGE POLYHEAP_DETAIL_INLINE Result on_this_side(Args const&... args) {
  if (kernel_pass) return Action::in_kernel(args...);
  return Action::on_host(args...);
}

POLYHEAP_FN constexpr bool has_text(char const* whole, char const* part) {
  for (; *whole != 0; ++whole) {
    size_t same = 0;
    while (part[same] != 0 && part[same] == whole[same]) ++same;
    if (part[same] == 0) return true;
  }
  return false;
}

// Whether F is a lambda with no execution space of its own, which nvcc forbids in a kernel's name.
// There is no trait for a closure type, so this looks at how each compiler spells one.
template <class F>
POLYHEAP_FN constexpr bool is_unmarked_lambda() {
#ifdef __NVCC__
  if (__nv_is_extended_device_lambda_closure_type(F) ||
      __nv_is_extended_host_device_lambda_closure_type(F))
    return false;
  char const* const name = __PRETTY_FUNCTION__;
  return has_text(name, "= lambda [") || has_text(name, "<lambda(") ||
         has_text(name, "(lambda at ");
#else
  return false;
#endif
}

// The bytes at the start of an F that matter. nvcc ends a host-and-device lambda with a pointer
// that only the host uses.
template <class F>
POLYHEAP_FN constexpr size_t capture_bytes() {
#ifdef __NVCC__
  if (__nv_is_extended_host_device_lambda_closure_type(F)) return sizeof(F) - sizeof(void*);
#endif
  return sizeof(F);
}

// Whether this is the address of a function that only the host can call.
inline bool is_host_only([[maybe_unused]] void const* function) {
#if POLYHEAP_CUDA
  Dl_info found;
  return dladdr(function, &found) != 0;
#else
  return false;
#endif
}

}  // namespace polyheap::detail
