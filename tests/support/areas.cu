#include "areas.hpp"

#include <cuda/std/functional>

#include <algorithm>
#include <numeric>

namespace test {

std::vector<int> sequence(std::size_t count, int first) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void append_sequence(shape_container& shapes, std::size_t count, int first) {
  shapes.append_mixed(count, [=] POLYHEAP_DEVICE(std::size_t i, polyheap::slot<Shape> slot) {
    int const area = first + static_cast<int>(i);
    if (area % 2 == 0) {
      slot.emplace<Strip>(area);
    } else {
      slot.emplace<Rect>(area, 1);
    }
  });
}

std::vector<int> areas(shape_vector const& shapes) { return areas(shapes.begin(), shapes.end()); }

std::vector<int> areas(shape_pool const& shapes) {
  std::vector<int> values = areas(shapes.objects());
  std::sort(values.begin(), values.end());
  return values;
}

int area_of(polyheap::handle<Shape> shape) {
  return evaluate<int>([=] POLYHEAP_DEVICE() { return shape->area(); });
}

std::int64_t total_area(shape_container const& shapes) {
  return polyheap::transform_reduce(shapes, std::int64_t{0}, cuda::std::plus<>{},
                                    [] POLYHEAP_DEVICE(Shape const& s) { return s.area(); });
}

void grow_all(shape_container const& shapes, int by) {
  polyheap::for_each(shapes, [=] POLYHEAP_DEVICE(Shape & s) { s.grow(by); });
}

void erase_multiples(shape_container& shapes, int of) {
  polyheap::erase_if(shapes, [=] POLYHEAP_DEVICE(Shape const& s) { return s.area() % of == 0; });
}

}  // namespace test
