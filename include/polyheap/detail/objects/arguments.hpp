// How constructor arguments travel from the host to the device.
#pragma once

#include <polyheap/detail/heap/layout.hpp>

#include <type_traits>
#include <utility>

namespace polyheap::detail {

// Most arguments travel as they are. upload.hpp has the exception.
template <class Argument>
struct courier {
  using sent = Argument;
  using received = Argument;
  static constexpr bool lends_memory = false;

  static Argument const& send(Argument const& argument) { return argument; }
  static size_t heap_bytes(Argument const& /*argument*/) { return 0; }
  POLYHEAP_FN static Argument&& receive(Argument& argument, heap_view /*heap*/) {
    return static_cast<Argument&&>(argument);
  }
};

template <class Argument>
using courier_for = courier<std::decay_t<Argument>>;

}  // namespace polyheap::detail
