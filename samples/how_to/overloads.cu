// How do I pass an overloaded or template function to a template kernel?
#include "answer.hpp"

#include <polyheap/polyheap.hpp>

#include <thrust/device_vector.h>

#include <cstddef>

namespace ph = polyheap;

POLYHEAP_DEVICE int inverse(int x) { return -x; }
POLYHEAP_DEVICE float inverse(float x) { return 1 / x; }

template <class T>
POLYHEAP_DEVICE T square(T x) {
  return x * x;
}

template <class T>
void apply_to_all(T (*f)(T), thrust::device_vector<T>& values) {
  T* const value = values.data().get();
  ph::launch(values.size(), [f, value] POLYHEAP_DEVICE(std::size_t i) { value[i] = f(value[i]); });
}

template <class T>
T inverse_of_square(T x) {
  thrust::device_vector<T> values(1, x);
  apply_to_all(ph::device_address<T(T), square>(), values);   // picks the instance
  apply_to_all(ph::device_address<T(T), inverse>(), values);  // picks the overload
  return values[0];
}

void use_two_types() {
  samples::expect("with int", inverse_of_square(4), -16);
  samples::expect("with float", inverse_of_square(4.F), 0.0625F);
}

int main(int argc, char** argv) {
  return samples::answer<use_two_types>(argc, argv, "Overloads and templates as kernel arguments");
}
