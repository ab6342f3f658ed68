#include <polyheap/detail/platform/replicated_buffer.hpp>

#include <mutex>

namespace polyheap::detail {
namespace {

device_buffer copy_to_current_device(void const* first, size_t count, size_t element_bytes) {
  device_buffer copy(count, element_bytes);
  stream const own;
  copy_bytes(copy.as<void>(), first, copy.bytes(), own);
  own.synchronize();
  return copy;
}

}  // namespace

replicated_buffer::replicated_buffer(void const* first, size_t count, size_t element_bytes) {
  if (count == 0) return;
  original_ = copy_to_current_device(first, count, element_bytes);
  device_ = current_device();
}

void const* replicated_buffer::on_current_device() const {
  int const device = current_device();
  if (device == device_ || bytes() == 0) return original();
  static std::mutex mutex;
  std::scoped_lock const lock(mutex);
  device_buffer& copy = copies_[device];
  if (copy.bytes() == 0) copy = copy_to_current_device(original(), bytes(), 1);
  return copy.as<void const>();
}

}  // namespace polyheap::detail
