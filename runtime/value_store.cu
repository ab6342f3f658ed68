#include <polyheap/detail/containers/value_store.hpp>

#include <utility>

#include "heap_core.hpp"

namespace polyheap::detail {

value_store::value_store(std::shared_ptr<heap_core> heap, stream_ref stream, size_t value_bytes)
    : heap_(std::move(heap)),
      stream_(stream),
      value_bytes_(value_bytes),
      state_(1, sizeof(value_array)) {
  outside_capture const allowed;
  write_to_device(on_device(), value_array{nullptr, 0, 1, 0}, heap_->context().service());
  wait_for(heap_->context().service());
}

value_store::~value_store() {
  if (shared_) heap_->expect_per_thread(-spill_bytes());
}

long long value_store::spill_bytes() const noexcept {
  u32 const slot_bytes =
      typed_slot_bytes(static_cast<u32>(value_bytes_), 8, heap_->view().guarded());
  return slot_bytes + slot_bytes / 8;
}

value_array* value_store::share() noexcept {
  if (!std::exchange(shared_, true)) heap_->expect_per_thread(spill_bytes());
  return on_device();
}

void value_store::assign(void const* values, u64 count) {
  refuse_capture(stream_, "making a concurrent_vector from a std::vector");
  reserve(count);
  copy_bytes(this->values(), values, count * value_bytes_, stream_);
  write_to_device(&on_device()->tickets, count, stream_);
  wait_for(stream_);
}

void value_store::clear() { zero_bytes(&on_device()->tickets, sizeof(u64), stream_); }

u64 value_store::make_room_for(u64 spilled) {
  u64 const tickets = read_from_device(&on_device()->tickets, stream_);
  u64 const stored = std::min(tickets, capacity());
  if (tickets > stored) write_to_device(&on_device()->tickets, stored, stream_);
  u64 const most = max_bytes_of(*heap_) / value_bytes_;
  if (stored + spilled > capacity())
    reserve(std::max(stored + spilled, std::min(2 * capacity(), most)));
  return stored + spilled;
}

// The array is outside the heap, so max_bytes bounds it by ending the spills that would grow it.
void value_store::reserve(u64 count) {
  if (count <= capacity()) return;
  device_buffer larger(count, value_bytes_);
  copy_bytes(larger.as<void>(), values(), values_.bytes(), stream_);
  value_array const header{larger.as<void>(), count,
                           count < max_bytes_of(*heap_) / value_bytes_ ? 1U : 0U, 0};
  copy_bytes(on_device(), &header, offsetof(value_array, tickets), stream_);
  wait_for(stream_);
  values_ = std::move(larger);
}

}  // namespace polyheap::detail
