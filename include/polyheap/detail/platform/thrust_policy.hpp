// Thrust's execution policy for a stream.
#pragma once

#include <polyheap/stream.hpp>

#include <thrust/execution_policy.h>

namespace polyheap::detail {

inline auto thrust_policy([[maybe_unused]] stream_ref stream) {
#if POLYHEAP_CUDA
  return thrust::cuda::par.on(stream.get());
#else
  return thrust::device;
#endif
}

}  // namespace polyheap::detail
