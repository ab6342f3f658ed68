// Shapes whose place in memory is awkward. Each takes its area as its argument.
#pragma once

#include "shapes.hpp"

#include <cuda/std/array>

#include <cstddef>
#include <cstdint>

namespace test {

// The area is at the very end, and reads as -1 at a wrong alignment.
template <std::size_t Bytes, std::size_t Alignment = alignof(Shape)>
struct alignas(Alignment) Padded : Shape {
  cuda::std::array<char, Bytes - sizeof(Shape) - sizeof(int)> padding;
  int value;

  POLYHEAP_FN explicit Padded(int area) : value(area) { static_assert(sizeof(Padded) == Bytes); }
  [[nodiscard]] POLYHEAP_FN int area() const override {
    auto const volatile address = reinterpret_cast<std::uintptr_t>(this);
    return address % Alignment == 0 ? value : -1;
  }
  POLYHEAP_FN void grow(int by) override { value += by; }
};

// A first base, which pushes Shape away from the start of the object.
struct Labelled {
  std::int64_t text = 7;

  POLYHEAP_FN virtual ~Labelled() {}
  [[nodiscard]] POLYHEAP_FN virtual std::int64_t label() const { return text; }
};

struct SecondBase : Labelled, Padded<16> {
  POLYHEAP_FN explicit SecondBase(int area) : Padded(area) {}
};

struct VirtualBase : Labelled, virtual Padded<16> {
  POLYHEAP_FN explicit VirtualBase(int area) : Padded(area) {}
};

}  // namespace test
