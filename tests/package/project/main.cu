#include <polyheap/polyheap.hpp>

#include <exception>
#include <iostream>

namespace ph = polyheap;

struct Shape {
  POLYHEAP_FN virtual int area() const = 0;
  POLYHEAP_FN virtual ~Shape() {}
};

struct Square : Shape {
  POLYHEAP_FN explicit Square(int length) : side(length) {}
  POLYHEAP_FN int area() const override { return side * side; }
  int side;
};

int main() try {
  std::cout << ph::back_end << ": ";
  auto const square = ph::make_device_object<Square>(7);
  int const area =
      square.read<int>([] POLYHEAP_DEVICE(Shape const& shape) { return shape.area(); });
  std::cout << "area " << area << '\n';
} catch (std::exception const& error) {
  std::cout << error.what() << '\n';
  return 1;
}
