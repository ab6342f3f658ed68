// Turns the faults that device code recorded into exceptions.
#pragma once

#include <polyheap/detail/heap/fault_log.hpp>
#include <polyheap/detail/platform/host.hpp>

#include <mutex>
#include <optional>
#include <string>

namespace polyheap::detail {

struct counted_fault {
  fault first;
  u64 count;
};

// The host's end of one fault_log.
class fault_reader {
public:
  // The log in device memory is to point here.
  [[nodiscard]] fault* details() const noexcept { return details_.as<fault>(); }

  // Removes the faults of the gravest kind that has any.
  std::optional<counted_fault> take(fault_log* log, stream_ref service);

private:
  std::mutex mutex_;
  mailbox details_{sizeof(fault) * fault_kinds};
};

// What an out_of_memory must say about the heap.
struct heap_limits {
  u64 max_bytes;
  bool device_is_full;
  bool could_not_grow;  // the host tried, so headroom was not the matter
};

[[noreturn]] void throw_fault(counted_fault const& recorded, heap_limits limits,
                              stream_ref service);

// The end of an out_of_memory message: what ran out, and the remedy.
std::string explain_limit(heap_limits limits);

}  // namespace polyheap::detail
