// How does a device struct get a static member?
#include "answer.hpp"

#include <polyheap/polyheap.hpp>

#include <thrust/device_vector.h>
#include <thrust/sort.h>

#include <vector>

namespace ph = polyheap;

struct TypeInfo {
  bool (*precedes)(int, int);
};

struct Object {
  using Type = ph::class_data<Object, TypeInfo>;  // in place of `static TypeInfo type;`

  int value;

  POLYHEAP_FN bool operator<(Object const& other) const {
    return Type::get().precedes(value, other.value);
  }
};

POLYHEAP_DEVICE bool is_smaller(int a, int b) { return a < b; }
POLYHEAP_DEVICE bool is_larger(int a, int b) { return a > b; }

void sort_both_ways() {
  thrust::device_vector<Object> objects = std::vector<Object>{{2}, {3}, {1}};
  auto const first = [&] { return static_cast<Object>(objects.front()).value; };

  Object::Type::set({ph::device_address<bool(int, int), is_larger>()});
  thrust::sort(objects.begin(), objects.end());
  samples::expect("first when descending", first(), 3);

  Object::Type::set({ph::device_address<bool(int, int), is_smaller>()});
  thrust::sort(objects.begin(), objects.end());
  samples::expect("first when ascending", first(), 1);
}

int main(int argc, char** argv) {
  return samples::answer<sort_both_ways>(argc, argv, "A static member for a device struct");
}
