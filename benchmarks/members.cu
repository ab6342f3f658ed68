// The speed of concurrent_vector and function, as ratios to hand-written kernels.
#include "harness.hpp"

#include <polyheap/polyheap.hpp>

#include <cooperative_groups.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstddef>
#include <cstdint>

namespace ph = polyheap;

namespace bench {
namespace {

constexpr std::uint32_t value_count = 1U << 24;
constexpr std::uint32_t threads_in_block = 256;
constexpr std::uint32_t blocks_in_grid = value_count / threads_in_block;

__device__ std::uint32_t thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The usual append: one atomic for each warp, into an array that is known to be large enough.
struct ArrayByHand {
  std::uint32_t* values;
  unsigned long long* size;

  __device__ void push_back(std::uint32_t value) const {
    auto const lanes = cooperative_groups::coalesced_threads();
    unsigned long long first = 0;
    if (lanes.thread_rank() == 0) first = atomicAdd(size, lanes.size());
    values[lanes.shfl(first, 0) + lanes.thread_rank()] = value;
  }
};

template <class Vector>
__global__ void push_thread_numbers(Vector vector) {
  vector.push_back(thread_number());
}

template <class Vector>
double push_ms(Vector vector) {
  return device_ms([&] { push_thread_numbers<<<blocks_in_grid, threads_in_block>>>(vector); });
}

template <class Iterator>
void check_each_once(Iterator first, Iterator last) {
  check(last - first == value_count, "the number of values is wrong");
  thrust::sort(first, last);
  check(thrust::equal(first, last, thrust::counting_iterator<std::uint32_t>(0)),
        "a value was lost or repeated");
}

double push_by_hand_ms() {
  thrust::device_vector<std::uint32_t> values(value_count);
  thrust::device_vector<unsigned long long> size(1);
  double const ms = median([&] {
    size[0] = 0;
    return push_ms(ArrayByHand{values.data().get(), size.data().get()});
  });
  check_each_once(values.begin(), values.end());
  return ms;
}

// Like the baseline, the vector has room for all the values.
double push_back(details& out) {
  ph::concurrent_vector<std::uint32_t> values;
  values.reserve(value_count);
  double const ours = median([&] {
    values.clear();
    return push_ms(values.ref());
  });
  check_each_once(values.begin(), values.end());
  return out.time("polyheap", ours) / out.time("by_hand", push_by_hand_ms());
}

// Every value spills, and the time includes making the vector contiguous.
double push_back_unreserved(details& out) {
  ph::default_heap().reserve(std::size_t{4} * value_count * sizeof(std::uint32_t));
  double const ours = median([] {
    ph::concurrent_vector<std::uint32_t> values;
    double const ms = wall_ms([&] {
      push_thread_numbers<<<blocks_in_grid, threads_in_block>>>(values.ref());
      static_cast<void>(values.data());
    });
    check_each_once(values.begin(), values.end());
    return ms;
  });
  return out.time("polyheap", ours) / out.time("by_hand", push_by_hand_ms());
}

constexpr float gain = 0.5F;
constexpr float bias = 3.F;

__device__ float affine(float x) { return fmaf(gain, x, bias); }

template <int Calls, class Function>
__global__ void apply_in_place(Function f, float* values) {
  float value = values[thread_number()];
  for (int call = 0; call < Calls; ++call) value = f(value);
  values[thread_number()] = value;
}

template <int Calls, class Function>
double apply_ms(Function f, thrust::device_vector<float>& values) {
  return median([&] {
    thrust::sequence(values.begin(), values.end());
    return device_ms([&] {
      apply_in_place<Calls><<<blocks_in_grid, threads_in_block>>>(f, values.data().get());
    });
  });
}

ph::function<float(float)> affine_closure(float factor, float offset) {
  return [factor, offset] __device__(float x) { return fmaf(factor, x, offset); };
}

// With one call for each value memory sets much of the pace; with many, only the calls do.
template <int Calls>
double function_call(details& out) {
  thrust::device_vector<float> ours(value_count);
  thrust::device_vector<float> theirs(value_count);
  double const closure = apply_ms<Calls>(affine_closure(gain, bias), ours);
  double const pointer = apply_ms<Calls>(ph::device_address<float(float), affine>(), theirs);
  check(ours == theirs && ours[0] >= bias, "the closure and the pointer disagree");
  return out.time("polyheap", closure) / out.time("pointer", pointer);
}

figure const push_back_figure{"push_back", push_back, at_most(1.3)};
figure const push_back_unreserved_figure{"push_back_unreserved", push_back_unreserved};
figure const function_call_figure{"function_call", function_call<1>, at_most(1.2)};
figure const function_call_repeated_figure{"function_call_repeated", function_call<16>};

}  // namespace
}  // namespace bench
