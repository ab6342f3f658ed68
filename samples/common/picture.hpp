// A picture in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace samples {

struct Pixel {
  std::uint8_t red;
  std::uint8_t green;
  std::uint8_t blue;
};

// Rows run from the top down.
struct Picture {
  Picture(int columns, int rows)
      : width(columns),
        height(rows),
        pixels(static_cast<std::size_t>(columns) * static_cast<std::size_t>(rows)) {}

  int width;
  int height;
  std::vector<Pixel> pixels;
};

}  // namespace samples
