// How much of a 1 GiB heap is useful, and what happens when it is tight or full.
#include "allocators.hpp"
#include "blocks.hpp"
#include "harness.hpp"

#include <thrust/device_vector.h>
#include <cuda/atomic>

#include <algorithm>
#include <cstddef>
#include <string>

namespace bench {
namespace {

constexpr std::size_t heap_bytes = std::size_t{1} << 30;

// Threads stop asking once any has been given null.
__global__ void fill_until_null(ph::heap_ref heap, void** blocks, unsigned size, Tally* tally) {
  cuda::atomic_ref<unsigned long long, cuda::thread_scope_device> const nulls(tally->nulls);
  if (nulls.load(cuda::memory_order_relaxed) != 0) return;
  void* const block = heap.allocate(size);
  blocks[thread_index()] = block;
  atomicAdd(block != nullptr ? &tally->blocks : &tally->nulls, 1ULL);
}

void collect_out_of_memory(ph::heap& heap) {
  try {
    heap.synchronize();
  } catch (ph::out_of_memory const&) {
    return;
  }
  check(false, "a null was returned, but no out_of_memory was recorded");
}

// Allocates in launches of at most 8 MiB until the first null, and returns the bytes handed out.
std::size_t fill(Polyheap& allocator, unsigned size) {
  unsigned const grid = std::clamp((8U << 20) / size / block_threads, 1U, 1024U);
  unsigned const batch = grid * block_threads;
  unsigned const count = static_cast<unsigned>(heap_bytes / size / batch + 1) * batch;
  Polyheap::View const view = allocator.view();
  BlockTable table(view, count, size);
  thrust::device_vector<Tally> tally(1);
  for (unsigned first = 0; first < count; first += batch) {
    fill_until_null<<<grid, block_threads>>>(view.heap, table.data() + first, size,
                                             tally.data().get());
  }
  collect_out_of_memory(allocator.heap());
  Tally const found = tally[0];
  check(table.inspect() + found.blocks == count, "blocks were miscounted");
  return found.blocks * size;
}

// The worst useful share of the heap, its metadata included, at the first null.
double fill_percent(details& out) {
  double worst = 100;
  for (unsigned const size : {24U, 64U, 200U}) {
    Polyheap allocator(heap_bytes);
    auto const useful = static_cast<double>(fill(allocator, size));
    ph::heap_stats const stats = allocator.heap().stats();
    double const percent =
        100 * useful / static_cast<double>(stats.mapped_bytes + stats.metadata_bytes);
    worst = std::min(worst, out.note("percent_at_" + std::to_string(size), percent));
  }
  return worst;
}

// With a quarter of the heap live, how often a random half can be freed and allocated again.
double tight_rounds(details& out) {
  constexpr unsigned rounds = 30;
  Polyheap allocator(heap_bytes);
  BlockTable table(allocator.view(), heap_bytes / 4 / 64, 64);
  table.allocate_all();
  for (unsigned round = 1; round <= rounds; ++round) {
    table.free(round);
    out.time("last_refill", table.allocate(round));
    if (table.inspect(round) != 0) return round - 1;
  }
  allocator.settle();
  return rounds;
}

// The time for 2^20 threads to be given null.
double full_heap_ms(details& /*out*/) {
  constexpr unsigned threads = 1U << 20;
  Polyheap allocator(heap_bytes);
  fill(allocator, 64);
  BlockTable table(allocator.view(), threads, 64);
  return median([&] {
    double const ms = table.allocate();
    collect_out_of_memory(allocator.heap());
    check(table.inspect() == threads, "the heap returned null while it still had room");
    return ms;
  });
}

figure const figures[] = {
    {"fill_percent", fill_percent, at_least(92)},
    {"tight_rounds", tight_rounds, at_least(30)},
    {"full_heap_ms", full_heap_ms, at_most(100)},
};

}  // namespace
}  // namespace bench
