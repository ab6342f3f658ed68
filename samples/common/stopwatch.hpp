// Wall-clock time. Device work counts only once the host has waited for it.
#pragma once

#include <chrono>

namespace samples {

class Stopwatch {
public:
  // The time since construction.
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace samples
