// A million shapes with virtual functions: built on the device, changed there, summed by Thrust.
#include <polyheap/polyheap.hpp>

#include <thrust/transform_reduce.h>
#include <cuda/std/functional>
#include <cuda/std/numbers>

#include <cstddef>
#include <cstdio>
#include <exception>

namespace ph = polyheap;

struct Shape {
  POLYHEAP_FN virtual float area() const = 0;
  POLYHEAP_FN virtual void grow(float by) = 0;
  POLYHEAP_FN virtual ~Shape() {}
};

struct Circle : Shape {
  POLYHEAP_FN explicit Circle(float r) : radius(r) {}
  POLYHEAP_FN float area() const override {
    return cuda::std::numbers::pi_v<float> * radius * radius;
  }
  POLYHEAP_FN void grow(float by) override { radius *= by; }
  float radius;
};

struct Square : Shape {
  POLYHEAP_FN explicit Square(float s) : side(s) {}
  POLYHEAP_FN float area() const override { return side * side; }
  POLYHEAP_FN void grow(float by) override { side *= by; }
  float side;
};

void measure_shapes() {
  ph::object_vector<Shape> shapes;
  shapes.emplace_back<Circle>(2.F);  // the arguments travel; the object is built on the device
  shapes.append<Square>(
      1000, [] POLYHEAP_DEVICE(std::size_t i) { return Square(static_cast<float>(i)); });
  shapes.append_mixed(1'000'000, [] POLYHEAP_DEVICE(std::size_t i, ph::slot<Shape> slot) {
    if (i % 3 != 0) {
      slot.emplace<Circle>(1.F);
    } else {
      slot.emplace<Square>(2.F);
    }
  });

  // Goes type by type, so the threads of a warp agree on what to call.
  ph::for_each(shapes, [] POLYHEAP_DEVICE(Shape & shape) { shape.grow(1.1F); });

  double const total = thrust::transform_reduce(
      shapes.begin(), shapes.end(),
      [] POLYHEAP_DEVICE(Shape const& shape) -> double { return shape.area(); }, 0.0,
      cuda::std::plus<>{});

  std::printf("back end: %s\n%zu circles and %zu squares have a total area of %.5g\n", ph::back_end,
              shapes.count<Circle>(), shapes.count<Square>(), total);
}  // the destructors run on the device

int main() {
  int failure = 77;  // "skipped" to a test runner, for a machine without a driver or GPU
  try {
    ph::default_heap();
    failure = 1;
    measure_shapes();
  } catch (std::exception const& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return failure;
  }
}
