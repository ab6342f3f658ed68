/// \file
/// The annotations that let one source compile for both back ends.
#pragma once

#include <polyheap/detail/platform/back_end.hpp>

/// Marks a function, method or lambda that host and device code may call.
#define POLYHEAP_FN POLYHEAP_DETAIL_HOST_DEVICE

/// Marks a function, method or lambda that only device code calls. Only such a lambda can be
/// generic or call device-only code.
#define POLYHEAP_DEVICE POLYHEAP_DETAIL_DEVICE

/// 1 on the cuda back end and 0 on the cpu back end, for code that calls CUDA itself.
#define POLYHEAP_CUDA POLYHEAP_DETAIL_CUDA

/// Polymorphic C++ objects in a device heap.
namespace polyheap {

/// The back end that this file is compiled for: "cuda" or "cpu".
inline constexpr char const* back_end = POLYHEAP_CUDA ? "cuda" : "cpu";

}  // namespace polyheap
