#include "logged_shapes.hpp"

namespace test {
namespace {

template <int Digit, class Base>
struct Logged : Base {
  int* log;

  template <class... Args>
  POLYHEAP_FN explicit Logged(int* to, Args... args) : Base(args...), log(to) {}
  POLYHEAP_FN ~Logged() override { *log = *log * 10 + Digit; }
};

}  // namespace

std::array<polyheap::handle<Shape>, 2> emplace_logged_shapes(shape_pool& shapes, int* logs) {
  return {shapes.emplace<Logged<2, Logged<1, Square>>>(logs, logs, 3),
          shapes.emplace<Logged<2, Logged<1, Rect>>>(logs + 1, logs + 1, 2, 5)};
}

}  // namespace test
