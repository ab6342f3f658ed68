// How do I put device function pointers in an array of structs from the host?
#include "answer.hpp"

#include <polyheap/polyheap.hpp>

#include <thrust/device_vector.h>

#include <cstddef>
#include <vector>

namespace ph = polyheap;

using Binary = double(double, double);

POLYHEAP_DEVICE double add(double x, double y) { return x + y; }
POLYHEAP_DEVICE double multiply(double x, double y) { return x * y; }

struct Rule {
  Binary* combine;                      // a plain pointer, as a C struct would have
  ph::function<double(double)> finish;  // a closure, with its captures
};

ph::function<double(double)> scale_by(double k) {
  return [k] POLYHEAP_DEVICE(double x) { return k * x; };
}

void apply_rules() {
  thrust::device_vector<Rule> const rules = std::vector<Rule>{
      {ph::device_address<Binary, add>(), scale_by(10)},
      {ph::device_address<Binary, multiply>(), scale_by(0.5)},
  };
  thrust::device_vector<double> results(rules.size());

  Rule const* const rule = rules.data().get();
  double* const result = results.data().get();
  ph::launch(rules.size(), [rule, result]
             POLYHEAP_DEVICE(std::size_t i) { result[i] = rule[i].finish(rule[i].combine(3, 4)); });

  samples::expect<double>("(3 + 4) * 10", results[0], 70);
  samples::expect<double>("(3 * 4) * 0.5", results[1], 6);
}

int main(int argc, char** argv) {
  return samples::answer<apply_rules>(argc, argv,
                                      "Device function pointers in an array of structs");
}
