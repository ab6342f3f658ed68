// Two shared libraries that instantiate the same templates with the same types, which the dynamic
// linker would gladly merge.
#pragma once

#include <polyheap/polyheap.hpp>

namespace images {

struct Number {
  [[nodiscard]] POLYHEAP_FN virtual int value() const = 0;
};

struct Literal : Number {
  int literal;

  POLYHEAP_FN explicit Literal(int number) : literal(number) {}
  [[nodiscard]] POLYHEAP_FN int value() const override { return literal; }
};

struct ValueOf {
  POLYHEAP_FN int operator()(Number const& number) const { return number.value(); }
};

using numbers = polyheap::object_vector<Number>;
using number = polyheap::device_object<Number>;

// A library's entry points.
struct library {
  void (*add)(numbers& to, int value);
  int (*sum)(numbers const& of);
  number (*make)(int value);
  int (*read)(number const& one);
};

[[gnu::visibility("default")]] library library_a();
[[gnu::visibility("default")]] library library_b();

}  // namespace images
