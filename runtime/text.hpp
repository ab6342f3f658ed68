// Names and sizes, as messages spell them.
#pragma once

#include <polyheap/detail/objects/type_record.hpp>
#include <polyheap/detail/platform/host.hpp>

#include <cstdio>
#include <exception>
#include <string>
#include <typeinfo>

namespace polyheap::detail {

struct type_facts {
  std::string name;
  u32 bytes;
  u32 alignment;
};

// Reads a record in device memory. Synchronises the stream.
type_facts read_type(type_record const* record, stream_ref stream);

// The name that read_type() would give, for a class of the host.
std::string spell_type(std::type_info const& type);

// Such as "48 bytes" or "1.5 GiB".
std::string spell_bytes(u64 bytes);

// Runs a destructor's work, and prints what it would throw.
template <class F>
void without_throwing(F&& work) noexcept {
  try {
    work();
  } catch (std::exception const& failure) {
    // CUDA may have shut down before a static owner dies, and then the memory is gone anyway.
    if (std::strstr(failure.what(), "cudaErrorCudartUnloading") == nullptr)
      std::fprintf(stderr, "%s\n", failure.what());
  }
}

}  // namespace polyheap::detail
