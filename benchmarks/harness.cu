#include "harness.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

namespace bench {
namespace {

// Tells `report` to measure the remaining figures in a new process.
constexpr char const* device_lost = " [the CUDA context is lost]";

__global__ void delay(long long cycles) {
  for (long long const start = clock64(); clock64() - start < cycles;) {
  }
}

using event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;

event make_event() {
  cudaEvent_t created = nullptr;
  check(cudaEventCreate(&created));
  return {created, cudaEventDestroy};
}

void run_figure(benchmark::State& state, measurement const& measure, must const& bound) {
  details out;
  try {
    for ([[maybe_unused]] auto iteration : state) out.note("value", measure(out));
    check(cudaDeviceSynchronize());
  } catch (std::exception const& failure) {
    static_cast<void>(cudaGetLastError());
    std::string message = failure.what();
    if (cudaDeviceSynchronize() != cudaSuccess) message += device_lost;
    state.SkipWithError(message.c_str());
    return;
  }
  if (bound.least) out.note("at_least", *bound.least);
  if (bound.most) out.note("at_most", *bound.most);
  for (auto const& [label, value] : out.values) state.counters[label] = value;
}

}  // namespace

void add_figure(std::string const& name, measurement const& measure, must bound) {
  benchmark::RegisterBenchmark(name.c_str(), run_figure, measure, bound)
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

void check(bool holds, std::string_view otherwise) {
  if (!holds) throw std::runtime_error(std::string(otherwise));
}

void check(cudaError_t status) { check(status == cudaSuccess, cudaGetErrorString(status)); }

double device_ms(std::function<void()> const& work) {
  event const start = make_event();
  event const stop = make_event();
  delay<<<1, 1>>>(150'000);
  check(cudaEventRecord(start.get()));
  work();
  check(cudaEventRecord(stop.get()));
  check(cudaGetLastError());
  check(cudaEventSynchronize(stop.get()));
  float ms = 0;
  check(cudaEventElapsedTime(&ms, start.get(), stop.get()));
  return ms;
}

double wall_ms(std::function<void()> const& work) {
  check(cudaDeviceSynchronize());
  auto const start = std::chrono::steady_clock::now();
  work();
  cudaError_t const status = cudaStreamSynchronize(nullptr);
  auto const stop = std::chrono::steady_clock::now();
  check(status);
  check(cudaGetLastError());
  return std::chrono::duration<double, std::milli>(stop - start).count();
}

double median(std::function<double()> const& round, int rounds) {
  round();
  std::vector<double> results(rounds);
  std::generate(results.begin(), results.end(), round);
  auto const middle = results.begin() + (rounds - 1) / 2;
  std::nth_element(results.begin(), middle, results.end());
  return *middle;
}

}  // namespace bench
