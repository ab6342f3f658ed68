// Shapes whose classes only logged_shapes.cu knows.
#pragma once

#include "areas.hpp"

#include <array>

namespace test {

// Builds a Square(3) and a Rect(2, 5) that append a decimal digit to `logs[0]` and `logs[1]` in
// each destructor: 2 in the derived class's and 1 in its base's.
std::array<polyheap::handle<Shape>, 2> emplace_logged_shapes(shape_pool& shapes, int* logs);

}  // namespace test
