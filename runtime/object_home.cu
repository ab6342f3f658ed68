#include <polyheap/detail/objects/object_home.hpp>

#include "heap_core.hpp"

namespace polyheap::detail {

void throw_module_mismatch(char const* owner) {
  throw module_mismatch(std::string("polyheap: this ") + owner +
                        " belongs to another executable or shared library. Its virtual functions "
                        "were linked there, and calling them from here is unsafe. Use it only "
                        "through functions of that library, or link both into one image.");
}

void object_home::admit(image const& caller, char const* call) const {
  if (!heap)
    throw usage_error(std::string("polyheap: ") + call +
                      " was called on a device_object that owns nothing.");
  if (&caller != builder) throw_module_mismatch("device_object");
}

void object_home::destroy(void const* object) const noexcept {
  without_throwing([&] {
    device_scope const scope(heap->device());
    flush_batch();
    launch_destroy(stream, object);
  });
}

}  // namespace polyheap::detail
