// What an object costs in device memory, and how a pool's costs change with its size.
#include "harness.hpp"
#include "particles.hpp"

#include <cuda/std/functional>

#include <cstddef>
#include <cstdint>

namespace bench {
namespace {

using vector = ph::object_vector<Particle<light>>;
using pool = ph::object_pool<Particle<light>>;

constexpr std::size_t ten_million = 10'000'000;
constexpr std::size_t hundred_million = 100'000'000;

double free_device_bytes() {
  check(cudaDeviceSynchronize());
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return static_cast<double>(free);
}

// All that the device loses to a new heap and a container in it, so headroom and metadata count.
template <class Container, blend Blend>
double bytes_per_object_at(std::size_t count) {
  {
    // Kernels take memory when they are first loaded, which is no cost of an object.
    Container warm_up;
    populate<Blend>(warm_up, 1000);
  }
  ph::default_heap().trim();

  double const before = free_device_bytes();
  ph::heap heap;
  Container particles(heap);
  populate<Blend>(particles, count);
  double const used = before - free_device_bytes();
  check_particles<Blend>(particles, count, 0);
  return used / static_cast<double>(count);
}

template <class Container, blend Blend>
double bytes_per_object(details& /*out*/) {
  return bytes_per_object_at<Container, Blend>(population);
}

double pool_scaling_bytes(details& out) {
  double const small =
      out.note("bytes_at_1e7", bytes_per_object_at<pool, blend::mixed>(ten_million));
  return out.note("bytes_at_1e8", bytes_per_object_at<pool, blend::mixed>(hundred_million)) / small;
}

double pool_pass_ms(std::size_t count) {
  ph::heap heap;
  pool particles(heap);
  populate<blend::mixed>(particles, count);
  return checked_pass_ms(particles, count);
}

double pool_scaling_time(details& out) {
  double const small = out.time("pass_at_1e7", pool_pass_ms(ten_million)) / ten_million;
  return out.time("pass_at_1e8", pool_pass_ms(hundred_million)) / hundred_million / small;
}

struct Counter {
  __device__ explicit Counter(std::uint64_t start) : value(start) {}
  __device__ virtual void tick() { ++value; }

  std::uint64_t value;
};

static_assert(sizeof(Counter) == 16);

// The time of one pass over 10^9 objects.
double pool_billion_ms(details& out) {
  constexpr std::uint64_t count = 1'000'000'000;
  constexpr int rounds = 3;
  ph::heap heap;
  ph::object_pool<Counter> counters(heap);
  auto const make = [] __device__(std::size_t i) { return Counter(i); };
  auto const tick = [] __device__(Counter & counter) { counter.tick(); };
  auto const read = [] __device__(Counter const& counter) { return counter.value; };

  out.time("append_with_growth", wall_ms([&] { counters.append<Counter>(count, make); }));
  double const ms =
      median([&] { return device_ms([&] { ph::for_each(counters, tick); }); }, rounds);

  check(counters.size() == count, "the pool has the wrong size");
  std::uint64_t const sum =
      ph::transform_reduce(counters, std::uint64_t{0}, cuda::std::plus<>{}, read);
  check(sum == count * (count - 1) / 2 + (rounds + 1) * count, "a pass missed or repeated objects");
  return ms;
}

figure const figures[] = {
    {"bytes_per_object", bytes_per_object<vector, blend::one_type>, at_most(42)},
    {"bytes_per_object_mixed", bytes_per_object<vector, blend::mixed>, at_most(42)},
    {"pool_bytes_per_object", bytes_per_object<pool, blend::one_type>, at_most(42)},
    {"pool_bytes_per_object_mixed", bytes_per_object<pool, blend::mixed>, at_most(42)},
    {"pool_scaling_time", pool_scaling_time, at_most(1.3)},
    {"pool_scaling_bytes", pool_scaling_bytes, at_most(1.3)},
    {"pool_billion_ms", pool_billion_ms},
};

}  // namespace
}  // namespace bench
