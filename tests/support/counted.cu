#include "counted.hpp"

#include "device_values.hpp"

namespace test {
namespace {

POLYHEAP_DEVICE std::int64_t constructions = 0;
POLYHEAP_DEVICE std::int64_t destructions = 0;

std::int64_t read(std::int64_t const& variable) {
#if POLYHEAP_CUDA
  std::int64_t value = 0;
  wait_for_device();
  check_cuda(cudaMemcpyFromSymbol(&value, variable, sizeof value));
  return value;
#else
  return variable;
#endif
}

}  // namespace

POLYHEAP_FN Counted::Counted() { counter_ref{&constructions}.add(); }

POLYHEAP_FN Counted::~Counted() { counter_ref{&destructions}.add(); }

std::int64_t Counted::constructed() { return read(constructions); }

std::int64_t Counted::destroyed() { return read(destructions); }

void Counted::reset() {
  polyheap::launch(1, [] POLYHEAP_DEVICE(std::size_t) { constructions = destructions = 0; });
  wait_for_device();
}

}  // namespace test
