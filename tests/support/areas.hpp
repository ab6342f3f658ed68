// Filling containers of shapes, and reading them back as the numbers that a host model holds.
#pragma once

#include "device_values.hpp"
#include "shapes.hpp"

#include <polyheap/polyheap.hpp>

#include <vector>

namespace test {

using shape_container = polyheap::object_container<Shape>;
using shape_vector = polyheap::object_vector<Shape>;
using shape_pool = polyheap::object_pool<Shape>;

// first, first + 1, and so on.
std::vector<int> sequence(std::size_t count, int first = 0);

// Appends shapes with the areas of sequence(): a Strip where that is even, and otherwise a Rect.
void append_sequence(shape_container& shapes, std::size_t count, int first = 0);

template <class T>
std::vector<int> areas(polyheap::handle_iterator<T> first, polyheap::handle_iterator<T> last) {
  return tabulate<int>(static_cast<std::size_t>(last - first), [=] POLYHEAP_DEVICE(std::size_t i) {
    return first[static_cast<std::ptrdiff_t>(i)]->area();
  });
}

template <class T>
std::vector<int> areas(polyheap::snapshot<T> const& shapes) {
  return areas(shapes.begin(), shapes.end());
}

// In the vector's order.
std::vector<int> areas(shape_vector const& shapes);

// Sorted, since a pool has no order.
std::vector<int> areas(shape_pool const& shapes);

int area_of(polyheap::handle<Shape> shape);

// The next three are one pass each.
std::int64_t total_area(shape_container const& shapes);
void grow_all(shape_container const& shapes, int by);
void erase_multiples(shape_container& shapes, int of);

}  // namespace test
