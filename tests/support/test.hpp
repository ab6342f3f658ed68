// What every test includes.
#pragma once

#include "counted.hpp"
#include "device_values.hpp"
#include "throws.hpp"

#include <polyheap/polyheap.hpp>

#include <gtest/gtest.h>

#include <cstddef>

namespace ph = polyheap;

namespace test {

inline constexpr std::size_t kib = std::size_t{1} << 10;
inline constexpr std::size_t mib = std::size_t{1} << 20;

// Skips where there is no GPU. Otherwise runs `body`, and then expects that it has destroyed each
// Counted that it built, and has left no fault in the default heap.
void run_device_test(void (*body)());

}  // namespace test

// A TEST whose body is a free function: nvcc allows no POLYHEAP_DEVICE lambda in a private member.
#define DEVICE_TEST(Suite, Name)                                      \
  static void Suite##_##Name##_body();                                \
  TEST(Suite, Name) { test::run_device_test(Suite##_##Name##_body); } \
  static void Suite##_##Name##_body()
