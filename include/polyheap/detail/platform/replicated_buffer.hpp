// A constant array from the host, on each device that needs it.
#pragma once

#include <polyheap/detail/platform/host.hpp>

#include <map>

namespace polyheap::detail {

class replicated_buffer {
public:
  // Copies to the current device, and waits for that copy alone.
  replicated_buffer(void const* first, size_t count, size_t element_bytes);

  [[nodiscard]] size_t bytes() const noexcept { return original_.bytes(); }
  [[nodiscard]] void const* original() const noexcept { return original_.as<void const>(); }

  // A device's first call makes its copy. Several threads may call this at once.
  [[nodiscard]] void const* on_current_device() const;

private:
  device_buffer original_;
  int device_ = 0;
  mutable std::map<int, device_buffer> copies_;
};

}  // namespace polyheap::detail
