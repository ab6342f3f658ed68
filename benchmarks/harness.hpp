// How a benchmark registers a figure, takes times and fails a check.
//
//     double my_ratio(bench::details& out) {
//       double const ours = out.time("polyheap", bench::median([&] { return bench::device_ms(f);
//       })); double const theirs = out.time("baseline", bench::median([&] { return ...; }));
//       bench::check(sum == expected, "the sum is wrong");
//       return ours / theirs;
//     }
//     bench::figure const my_ratio_figure{"my_ratio", my_ratio, bench::at_most(1.3)};
//
// Each figure is one Google Benchmark of one iteration, since it repeats its own timed parts. An
// exception fails that figure alone. All work is on the legacy stream.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace bench {

// What a figure was computed from. `report --details` prints it.
struct details {
  // Records a time in milliseconds, and returns it.
  double time(std::string const& label, double ms) { return note(label + "_ms", ms); }

  // Records any other number, and returns it.
  double note(std::string const& label, double value) { return values[label] = value; }

  std::map<std::string, double> values;
};

// The bound that a figure must keep.
struct must {
  std::optional<double> least;
  std::optional<double> most;
};

inline must at_least(double bound) noexcept { return {bound, std::nullopt}; }
inline must at_most(double bound) noexcept { return {std::nullopt, bound}; }

using measurement = std::function<double(details&)>;

// Registers the figure that `measure` returns.
void add_figure(std::string const& name, measurement const& measure, must bound = {});

// add_figure() for a variable at namespace scope.
struct figure {
  figure(char const* name, double (*measure)(details&), must bound = {}) noexcept {
    add_figure(name, measure, bound);
  }
};

// Each throws, and so fails the figure.
void check(bool holds, std::string_view otherwise);
void check(cudaError_t status);

// The device's time for what `work` launches, by CUDA events. A delay kernel runs first, which
// keeps launch latency out of the time. Waits for the work, and throws if it failed.
double device_ms(std::function<void()> const& work);

// The host's time for `work` and a synchronise of the stream, starting from an idle device.
double wall_ms(std::function<void()> const& work);

// Calls `round` once to warm up, and returns the median of what `rounds` more calls return.
double median(std::function<double()> const& round, int rounds = 5);

}  // namespace bench
