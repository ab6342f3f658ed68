// The host side of a concurrent_vector's array, without its type.
#pragma once

#include <polyheap/detail/containers/value_array.hpp>
#include <polyheap/detail/heap/host.hpp>

#include <memory>

namespace polyheap::detail {

// The heap's device must be current.
class value_store {
public:
  value_store(std::shared_ptr<heap_core> heap, stream_ref stream, size_t value_bytes);
  ~value_store();
  value_store(value_store const&) = delete;
  value_store& operator=(value_store const&) = delete;

  [[nodiscard]] value_array* on_device() const noexcept { return state_.as<value_array>(); }
  [[nodiscard]] void* values() const noexcept { return values_.as<void>(); }
  [[nodiscard]] u64 capacity() const noexcept { return values_.bytes() / value_bytes_; }

  value_array* share() noexcept;
  void assign(void const* values, u64 count);
  void clear();

  // Makes the next ticket the end of the array's values, with room for `spilled` more after them,
  // and returns the sum of both. Synchronises.
  u64 make_room_for(u64 spilled);

  // The array must have no tickets past its capacity.
  void reserve(u64 count);

private:
  [[nodiscard]] long long spill_bytes() const noexcept;

  std::shared_ptr<heap_core> heap_;
  stream_ref stream_;
  size_t value_bytes_;
  device_buffer state_;
  device_buffer values_;
  bool shared_ = false;
};

}  // namespace polyheap::detail
