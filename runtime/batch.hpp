// The queue of a thread's batched emplaces.
#pragma once

#include <polyheap/detail/containers/store.hpp>

namespace polyheap::detail {

// The emplaces in a queue all have the same.
struct batch_target {
  image_kernels const* kernels;
  stream_ref stream;
  int device;

  friend bool operator==(batch_target const&, batch_target const&) = default;
};

void enqueue_emplace(batch_target target, placement where, uintptr_t thunk,
                     std::span<std::byte const> arguments);

// Names the present queue, or is 0 if there is none. By it a container knows that it has emplaces
// queued.
u64 batch_serial() noexcept;

}  // namespace polyheap::detail
