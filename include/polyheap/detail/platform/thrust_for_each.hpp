// `thrust::for_each` for functions that make virtual calls.
#pragma once

#include <polyheap/detail/platform/kernel.hpp>

#include <thrust/execution_policy.h>

#if POLYHEAP_CUDA
#include <thrust/system/cuda/detail/util.h>
#endif

namespace polyheap::detail {

#if POLYHEAP_CUDA

template <class Policy>
using thrust_device_policy = thrust::cuda::execution_policy<Policy>;

template <class Iterator, class F>
__global__ void __launch_bounds__(block_threads) one_per_thread(Iterator first, u64 count, F f) {
  for_each_index(count, [&](size_t i) { f(*(first + i)); });
}

// Thrust's own kernel gives each thread two elements, which over mixed types takes a quarter longer
// than one each. In all else this behaves as that does.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class Policy, class Iterator, class F>
POLYHEAP_FN void call_one_per_thread([[maybe_unused]] thrust_device_policy<Policy>& policy,
                                     Iterator first, long long count, F& f) {
  [[maybe_unused]] auto const kernel =
      &one_per_thread<Iterator, F>;  // named in both of nvcc's passes
#ifdef __CUDA_ARCH__
  for (long long i = 0; i < count; ++i) f(*(first + i));
#else
  if (count <= 0) return;
  kernel<<<blocks_for(count), block_threads, 0, thrust::cuda_cub::stream(policy)>>>(first, count,
                                                                                    f);
  thrust::cuda_cub::throw_on_error(cudaPeekAtLastError(), "for_each: failed to launch");
  thrust::cuda_cub::throw_on_error(thrust::cuda_cub::synchronize_optional(policy),
                                   "for_each: failed to synchronize");
#endif
}

#else

// Nothing matches it, so Thrust uses its own loop.
template <class Policy>
struct thrust_device_policy;

template <class Policy, class Iterator, class F>
void call_one_per_thread(thrust_device_policy<Policy>& policy, Iterator first, long long count,
                         F& f);

#endif

}  // namespace polyheap::detail
