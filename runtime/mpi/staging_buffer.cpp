#include "staging_buffer.hpp"

#include <algorithm>

namespace polyheap::detail {
namespace {

constexpr size_t least_bytes = size_t{1} << 20;

// A first distribution of all objects must not hold its memory for the rest of the run.
constexpr u32 most_idle_calls = 16;

std::shared_ptr<void> allocate(size_t bytes, bool pinned) {
  if (pinned) return {allocate_pinned(bytes), free_pinned};
  auto const owner = std::make_shared<device_buffer>(bytes, size_t{1});
  return {owner, owner->as<void>()};
}

}  // namespace

void staging_buffer::open(bool on_device) {
  int const device = on_device ? current_device() : on_host;
  if (device != device_ || (++idle_calls_ > most_idle_calls && capacity_ > least_bytes)) {
    *this = {};
    device_ = device;
  }
}

void staging_buffer::reserve(size_t bytes, size_t kept, stream_ref stream) {
  if (bytes > capacity_) {
    if (kept == 0) {
      memory_.reset();
      capacity_ = 0;
    }
    size_t const capacity = std::max({bytes + bytes / 8, 2 * kept, least_bytes});
    std::shared_ptr<void> larger = allocate(capacity, device_ == on_host);
    copy_bytes(larger.get(), data(), kept, stream);
    wait_for(stream);
    memory_ = std::move(larger);
    capacity_ = capacity;
  }
  if (bytes >= capacity_ / 4) idle_calls_ = 0;
}

}  // namespace polyheap::detail
