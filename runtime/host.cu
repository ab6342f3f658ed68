// The part of the platform that is the same for both back ends.
#include <polyheap/detail/heap/host.hpp>
#include <polyheap/detail/platform/thread.hpp>
#include <polyheap/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "platform/memory.hpp"

namespace polyheap::detail {
namespace {

struct spare_mailboxes {
  std::mutex mutex;
  std::multimap<size_t, void*> by_size;
};

// Never destroyed, since static owners may outlive any static of ours.
spare_mailboxes& spares() {
  static auto* const instance = new spare_mailboxes;
  return *instance;
}

}  // namespace

mailbox::mailbox(size_t bytes) : bytes_(std::bit_ceil(std::max<size_t>(bytes, 256))) {
  {
    std::scoped_lock const lock(spares().mutex);
    if (auto spare = spares().by_size.extract(bytes_)) memory_ = spare.mapped();
  }
  if (memory_ == nullptr) memory_ = allocate_pinned(bytes_);
  std::memset(memory_, 0, bytes_);
}

mailbox::~mailbox() {
  std::scoped_lock const lock(spares().mutex);
  spares().by_size.emplace(bytes_, memory_);
}

void yield_cpu() noexcept { std::this_thread::yield(); }

void stop_host(char const* message) noexcept {
  std::fprintf(stderr, "polyheap: %s\n", message);
  std::abort();
}

void throw_device_only(char const* what) {
  throw usage_error(
      std::string("polyheap: ") + what +
      " needs device memory, and this is host code. Do it inside ph::launch, ph::for_each or a "
      "Thrust algorithm, or get a value back with device_object::read or ph::transform_reduce.");
}

void throw_no_device_memory(size_t count, size_t element_bytes) {
  throw out_of_memory("polyheap: the device has no room for an array of " + std::to_string(count) +
                      " elements of " + std::to_string(element_bytes) +
                      " bytes. Free device memory, or trim() a heap.");
}

void refuse_capture(stream_ref stream, char const* call) {
  if (!is_capturing(stream)) return;
  throw usage_error(std::string("polyheap: ") + call +
                    " needs the host, so it cannot be captured in a graph. Call it before the "
                    "capture begins or after it ends.");
}

}  // namespace polyheap::detail

namespace polyheap {

void stream::synchronize() const {
  detail::flush_batch();
  detail::refuse_capture(*this, "stream::synchronize()");
  detail::wait_for(*this);
}

void reserve_stack(std::size_t bytes) { detail::raise_stack_limit(bytes); }

}  // namespace polyheap
