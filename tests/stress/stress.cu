// A seeded stress test of the heap. The seed fixes every request, but not how threads interleave.
//
// It runs trials, each on a new heap that is roomy or tight, and checked or not. Several host
// threads churn blocks, objects and pools on their own streams while the heap grows and is trimmed.
// Whenever they stop, the heap must pass verify() and hold exactly what was counted into it.
#include "kernels.hpp"

#include <CLI/CLI.hpp>

#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <iomanip>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace stress {
namespace {

constexpr std::size_t mib = std::size_t{1} << 20;
constexpr std::size_t page_bytes = std::size_t{1} << 16;
constexpr uint64_t host_threads = 4;
constexpr uint64_t phases = 2;

struct Setting {
  char const* name;
  bool tight;
  bool checked;
  uint64_t most_operations;  // in one trial, so that the slow settings do not dominate a long run
};

constexpr Setting settings[] = {
    {"roomy", false, false, 5'000'000'000},
    {"tight", true, false, 4'000'000},
    {"roomy, checked", false, true, 20'000'000},
    {"tight, checked", true, true, 100'000},
};

void require(bool holds, std::string const& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

class Trial {
public:
  Trial(Setting const& setting, uint64_t operations, uint64_t seed)
      : operations_(operations),
        seed_(seed),
        cells_(std::clamp<uint64_t>(operations / 16, 1024, POLYHEAP_CUDA ? 1 << 20 : 1 << 15)),
        max_bytes_(setting.tight ? 2 * mib + cells_.size() * 64 : 64 * mib + cells_.size() * 2048),
        heap_({.initial_bytes = mib, .max_bytes = max_bytes_, .checked = setting.checked}) {}

  Tally run() {
    {
      std::vector<ph::stream> const streams(host_threads);
      std::vector<ph::object_pool<Item>> pools;
      pools.reserve(host_threads);
      for (ph::stream const& stream : streams) pools.emplace_back(heap_, stream);
      for (uint64_t phase = 0; phase < phases; ++phase) {
        run_phase(pools, mix(seed_ + phase));
        audit(0);
        ph::launch(cells_.size() / 2, EmptyCell{board()});
        heap_.trim();
        audit(0);
      }
      for (auto const& pool : pools) cleared_ += pool.size();
    }
    ph::launch(cells_.size(), EmptyCell{board()});
    Tally const result = audit(cleared_);
    require(heap_.stats().live_objects == 0, "blocks are live after all were freed");
    require_every_page();
    return result;
  }

private:
  Board board() { return {cells_.data().get(), cells_.size(), tallies_.data().get()}; }

  // Any thread's synchronising call may be the one that throws the fault of a failed allocation.
  template <class Call>
  void noting_exhaustion(Call const& call) {
    try {
      call();
    } catch (ph::out_of_memory const&) {
      ran_out_ = true;
    }
  }

  void work(ph::object_pool<Item>& pool, uint64_t seed) {
    std::size_t const threads = cells_.size() / 8;
    uint64_t const launches =
        1 + operations_ / (phases * host_threads * threads * Churn::steps * 2);
    for (uint64_t launch = 0; launch < launches; ++launch) {
      seed = mix(seed);
      ph::launch(
          pool.stream(), threads,
          Churn{heap_.ref(), board(), seed, std::max<std::size_t>(threads / 8, 64), seed % 4 != 0});
      if (launch % 4 == 0) {
        Generation const generation{pool.ref(), board(), seed};
        ph::launch(pool.stream(), threads, generation);
        ph::for_each(pool, generation);
      }
      uint64_t const chore = (seed >> 8) % std::max<uint64_t>(launches, 4);
      if (chore == 0) noting_exhaustion([&] { heap_.reserve((seed >> 32) % (max_bytes_ / 2)); });
      if (chore == 1) heap_.trim();
      noting_exhaustion([&] { pool.synchronize(); });
    }
  }

  void run_phase(std::vector<ph::object_pool<Item>>& pools, uint64_t seed) {
    std::vector<std::future<void>> workers;
    workers.reserve(pools.size());
    for (auto& pool : pools) {
      workers.push_back(std::async(std::launch::async, &Trial::work, this, std::ref(pool), seed++));
    }
    for (auto& worker : workers) worker.get();
  }

  // `uncounted` objects have died with their pools.
  Tally audit(uint64_t uncounted) {
    noting_exhaustion([&] { heap_.synchronize(); });
    Tally total{.frees = uncounted};
    for (Tally const& part : thrust::host_vector<Tally>(tallies_)) part.add_to(total);
    require(total.damaged == 0, std::to_string(total.damaged) + " blocks lost their contents");
    require(total.nulls == 0 || ran_out_, "an allocation returned null and recorded no fault");
    heap_.verify();
    uint64_t const live = heap_.stats().live_objects;
    require(live == total.allocations - total.frees,
            "the heap counts " + std::to_string(live) + " live blocks, and the test " +
                std::to_string(total.allocations - total.frees));
    return total;
  }

  // An empty heap must hand out all its pages again, but for those that describe its types.
  void require_every_page() {
    constexpr std::size_t kept_pages = POLYHEAP_CUDA ? 16 : 4;
    thrust::device_vector<void*> blocks(2 * (max_bytes_ / page_bytes + 1));
    ph::launch(blocks.size(), TakeHalfPage{heap_.ref(), blocks.data().get()});
    noting_exhaustion([&] { heap_.synchronize(); });
    ph::heap_stats const stats = heap_.stats();
    ph::launch(blocks.size(), FreeBlock{blocks.data().get()});
    heap_.synchronize();
    std::size_t const missing = stats.mapped_bytes / page_bytes - stats.live_objects / 2;
    require(missing <= kept_pages,
            std::to_string(missing) + " pages of an empty heap cannot be used");
  }

  uint64_t operations_;
  uint64_t seed_;
  thrust::device_vector<uint64_t> cells_;
  thrust::device_vector<Tally> tallies_ = thrust::device_vector<Tally>(Board::tally_count);
  std::size_t max_bytes_;
  ph::heap heap_;
  uint64_t cleared_ = 0;
  std::atomic<bool> ran_out_ = false;
};

void run(uint64_t operations, uint64_t seed) {
  using clock = std::chrono::steady_clock;
  auto const start = clock::now();
  Tally total;
  auto const done = [&] { return total.allocations + total.frees; };
  for (uint64_t trial = 0; trial < std::size(settings) || done() < operations; ++trial) {
    Setting const& setting = settings[trial % std::size(settings)];
    uint64_t const left = operations - std::min(operations, done());
    uint64_t const share =
        std::min({operations / 2, std::max(left, operations / 10), setting.most_operations});
    Tally const result = Trial(setting, share, mix(seed) + phases * trial).run();
    result.add_to(total);
    std::chrono::duration<double> const elapsed = clock::now() - start;
    std::cout << std::fixed << std::setprecision(1) << std::setw(6) << elapsed.count() << " s "
              << std::setw(12) << done() << " operations, after a heap that is " << setting.name
              << " and gave " << result.nulls << " nulls\n"
              << std::flush;
  }
  std::cout << "passed: " << done() << " operations (" << total.allocations << " allocations, "
            << total.frees << " frees) and " << total.nulls << " nulls on " << ph::back_end
            << ", seed " << seed << '\n';
}

}  // namespace
}  // namespace stress

int main(int argc, char** argv) try {
  std::uint64_t operations = 1'000'000;
  std::uint64_t seed = 1;
  CLI::App app{"Stresses polyheap's heap, and checks block contents and the heap's invariants."};
  app.option_defaults()->always_capture_default();
  app.add_option("--operations", operations, "Allocations and frees to do, at least")
      ->check(CLI::Range(std::int64_t{1}, std::numeric_limits<std::int64_t>::max()));
  app.add_option("--seed", seed, "Decides every request");
  CLI11_PARSE(app, argc, argv);

#if POLYHEAP_CUDA
  int devices = 0;
  if (cudaError_t const status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    std::cerr << "skipped: this test needs a GPU: " << cudaGetErrorString(status) << '\n';
    return 77;  // ctest reports a skip
  }
#endif

  stress::run(operations, seed);
} catch (std::exception const& failure) {
  std::cerr << "FAILED: " << failure.what() << '\n';
  return 1;
}
