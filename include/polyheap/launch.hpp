/// \file
/// Running a function on the device, on either back end.
#pragma once

#include <polyheap/detail/heap/this_image.hpp>
#include <polyheap/stream.hpp>

#include <cstddef>

namespace polyheap {
namespace detail {

struct launch_body {
  template <class F>
  POLYHEAP_DEVICE static void run(u64 count, F& f) {
    static_assert(
        requires { f(size_t{}); },
        "polyheap: ph::launch calls f(i) with a std::size_t, which this function does not take.");
    for_each_index(count, f);
  }
};

}  // namespace detail

/// Calls `f(i)` on the current device for each `i` below `count`, in parallel.
///
/// Does not synchronise, and can be captured in a graph. It first gives each heap headroom for
/// allocations, judged from the last counts that the device published.
template <class F>
POLYHEAP_DETAIL_PER_IMAGE void launch(stream_ref stream, std::size_t count, F f) {
  if (count == 0) return;
  detail::trace_scope const trace("launch");
  detail::flush_batch();
  detail::prepare_launch(detail::this_image, stream, count);
  detail::run_blocks<detail::launch_body>(stream, detail::blocks_for(count), detail::u64{count}, f);
}

/// launch() on the legacy stream.
template <class F>
POLYHEAP_DETAIL_PER_IMAGE void launch(std::size_t count, F f) {
  polyheap::launch(stream_ref{}, count, f);
}

/// Raises each device thread's stack to at least `bytes`, for recursion. It never lowers the
/// limit. Waits for the device if it raises it.
void reserve_stack(std::size_t bytes);

}  // namespace polyheap
