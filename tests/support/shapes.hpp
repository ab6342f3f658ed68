// A small hierarchy with integer areas, so that sums are exact in any order.
#pragma once

#include "counted.hpp"

#include <polyheap/config.hpp>

namespace test {

// Abstract, and cannot be copied or moved.
struct Shape : Counted {
  Shape() = default;
  Shape(Shape const&) = delete;
  Shape& operator=(Shape const&) = delete;
  POLYHEAP_FN virtual ~Shape() {}

  [[nodiscard]] POLYHEAP_FN virtual int area() const = 0;

  // Adds `by` to each side.
  POLYHEAP_FN virtual void grow(int by) = 0;
};

// Its area is side * side.
struct Square : Shape {
  int side;

  POLYHEAP_FN explicit Square(int length) : side(length) {}
  [[nodiscard]] POLYHEAP_FN int area() const override { return side * side; }
  POLYHEAP_FN void grow(int by) override { side += by; }
};

// A Square, but not exactly one.
struct Tile : Square {
  POLYHEAP_FN explicit Tile(int length) : Square(length) {}
};

// Its area is width * height.
struct Rect : Shape {
  int width;
  int height;

  POLYHEAP_FN Rect(int across, int up) : width(across), height(up) {}
  [[nodiscard]] POLYHEAP_FN int area() const override { return width * height; }
  POLYHEAP_FN void grow(int by) override {
    width += by;
    height += by;
  }
};

// Its area is length * 1.
struct Strip final : Shape {
  int length;

  POLYHEAP_FN explicit Strip(int along) : length(along) {}
  [[nodiscard]] POLYHEAP_FN int area() const override { return length; }
  POLYHEAP_FN void grow(int by) override { length += by; }
};

}  // namespace test
