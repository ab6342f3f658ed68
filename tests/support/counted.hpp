// A base class that counts its constructors and destructors.
#pragma once

#include <polyheap/config.hpp>

#include <cstdint>

namespace test {

// It is empty, so it does not change the size of a class. DEVICE_TEST starts both counts at 0 and
// expects them to be equal at the end. Reading one waits for every stream.
//
// Build it in device code only: the cpu back end would count the host's objects too.
struct Counted {
  POLYHEAP_FN Counted();
  POLYHEAP_FN Counted(Counted const& /*other*/) : Counted() {}
  Counted& operator=(Counted const&) = default;
  POLYHEAP_FN ~Counted();

  static std::int64_t constructed();
  static std::int64_t destroyed();
  static std::int64_t live() { return constructed() - destroyed(); }
  static void reset();
};

}  // namespace test
