// Where a device_object lives, and how the image that built it destroys it.
#pragma once

#include <polyheap/detail/heap/host.hpp>

#include <memory>

namespace polyheap::detail {

struct object_home {
  std::shared_ptr<heap_core> heap;
  stream_ref stream;
  image* builder = nullptr;
  void (*launch_destroy)(stream_ref, void const*) = nullptr;

  // Throws usage_error if there is no object, and module_mismatch for a caller from another image.
  void admit(image const& caller, char const* call) const;
  void destroy(void const* object) const noexcept;
};

}  // namespace polyheap::detail
