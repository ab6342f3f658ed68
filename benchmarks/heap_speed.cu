// Allocations and frees in an 8 GiB heap, in billions a second. A name that starts with bump_ or
// builtin_ is the same workload on that baseline.
#include "allocators.hpp"
#include "blocks.hpp"
#include "harness.hpp"

#include <thrust/device_vector.h>

#include <cstddef>
#include <new>
#include <string>

namespace bench {
namespace {

constexpr std::size_t heap_bytes = std::size_t{8} << 30;
constexpr unsigned usual_threads = 1U << 20;
constexpr unsigned many_threads = 1U << 22;

// Times `round`, which leaves no block live and returns the time of its `operations`.
template <class Allocator, class Round>
double rate(details& out, Allocator& allocator, double operations, Round round) {
  auto const settled_round = [&] {
    double const ms = round();
    allocator.settle();
    return ms;
  };
  return operations / out.time("kernel", median(settled_round, Allocator::rounds)) / 1e6;
}

template <class Allocator, unsigned Size, unsigned Threads = usual_threads>
double allocations(details& out) {
  Allocator allocator(heap_bytes);
  BlockTable table(allocator.view(), Threads, Size);
  return rate(out, allocator, Threads, [&] {
    double const ms = table.allocate_all();
    table.free();
    return ms;
  });
}

template <class Allocator, unsigned Threads, bool Scattered>
double frees(details& out) {
  Allocator allocator(heap_bytes);
  BlockTable table(allocator.view(), Threads, 64);
  double const result = rate(out, allocator, Threads, [&] {
    table.allocate_all();
    return Scattered ? table.free_scattered() : table.free();
  });
  if constexpr (requires { allocator.heap(); }) {
    check(allocator.heap().stats().live_objects == 0, "blocks are live after their free");
  }
  return result;
}

// The tenth time that a random half of the blocks has been freed, its allocation again.
template <class Allocator>
double refill(details& out) {
  Allocator allocator(heap_bytes);
  BlockTable table(allocator.view(), many_threads, 64);
  return rate(out, allocator, many_threads / 2.0, [&] {
    double ms = table.allocate_all();
    for (unsigned round = 1; round <= 10; ++round) {
      table.free(round);
      ms = table.allocate_all(round);
    }
    table.free();
    return ms;
  });
}

constexpr unsigned churn_turns = 32;

template <bool Reread, class View>
__global__ void churn_blocks(View view, Tally* tally) {
#pragma unroll 1
  for (unsigned turn = 0; turn < churn_turns; ++turn) {
    void* const block = view.allocate(64);
    if (block == nullptr) {
      atomicAdd(&tally->nulls, 1ULL);
      continue;
    }
    unsigned const tag = thread_index() * churn_turns + turn;
    Ends const ends(block, 64);
    ends.write(tag);
    if constexpr (Reread) {
      __nanosleep(500);
      if (!ends.hold(tag)) atomicAdd(&tally->damaged, 1ULL);
    }
    view.deallocate(block);
  }
}

// One operation is an allocation, a write and a free. An untimed run holds and rereads each block.
template <class Allocator>
double churn(details& out) {
  constexpr unsigned threads = 1U << 18;
  constexpr unsigned grid = threads / block_threads;
  Allocator allocator(heap_bytes);
  auto const view = allocator.view();
  thrust::device_vector<Tally> tally(1);
  double const result = rate(out, allocator, double{threads} * churn_turns, [&] {
    return device_ms(
        [&] { churn_blocks<false><<<grid, block_threads>>>(view, tally.data().get()); });
  });
  device_ms([&] { churn_blocks<true><<<grid, block_threads>>>(view, tally.data().get()); });
  Tally const found = tally[0];
  check(found.nulls == 0, "an allocation returned null");
  check(found.damaged == 0, "two threads held the same block");
  allocator.settle();
  return result;
}

struct Record {
  __device__ explicit Record(unsigned seed) {
    for (unsigned& word : words) word = seed++;
  }

  unsigned words[16];
};

struct Created {
  [[nodiscard]] __device__ void* allocate(std::size_t /*bytes*/) const {
    return heap.create<Record>(thread_index());
  }
  __device__ static void deallocate(void* block) { ph::destroy(static_cast<Record*>(block)); }

  ph::heap_ref heap;
};

struct PlacedByHand {
  [[nodiscard]] __device__ void* allocate(std::size_t /*bytes*/) const {
    void* const block = heap.allocate(sizeof(Record));
    return block != nullptr ? ::new (block) Record(thread_index()) : nullptr;
  }
  __device__ static void deallocate(void* block) { ph::deallocate(block); }

  ph::heap_ref heap;
};

template <class View>
double construction_ms(ph::heap& heap) {
  BlockTable table(View{heap.ref()}, many_threads, sizeof(Record));
  return median([&] {
    double const ms = table.allocate_all();
    table.free();
    heap.synchronize();
    return ms;
  });
}

// The time of create<T>() over that of allocate(64) and the same constructor.
double create_64(details& out) {
  Polyheap allocator(heap_bytes);
  double const by_hand = out.time("allocate", construction_ms<PlacedByHand>(allocator.heap()));
  return out.time("create", construction_ms<Created>(allocator.heap())) / by_hand;
}

template <class Kernel>
double registers_of(Kernel* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  return attributes.numRegs;
}

double alloc_registers(details& out) {
  out.note("create", registers_of(allocate_blocks<Created>));
  out.note("free", registers_of(free_blocks<Polyheap::View>));
  out.note("churn", registers_of(churn_blocks<false, Polyheap::View>));
  return registers_of(allocate_blocks<Polyheap::View>);
}

template <class Allocator>
void add_allocation_figures(std::string const& prefix) {
  auto const add = [&](char const* name, measurement const& measure, double least) {
    add_figure(prefix + name, measure, prefix.empty() ? at_least(least) : must{});
  };
  add("alloc_16", allocations<Allocator, 16>, 31);
  add("alloc_64", allocations<Allocator, 64>, 27);
  add("alloc_256", allocations<Allocator, 256>, 20);
  add("alloc_1024", allocations<Allocator, 1024>, 12.5);
  add("alloc_4096", allocations<Allocator, 4096>, 2);
  add("alloc_mixed", allocations<Allocator, mixed_sizes>, 5);
  add("alloc_64_large", allocations<Allocator, 64, 1U << 24>, 50);
  add("churn", churn<Allocator>, 10);
  add("refill", refill<Allocator>, 8);
}

[[maybe_unused]] bool const registered = []() noexcept {
  add_allocation_figures<Polyheap>("");
  add_figure("free_64", frees<Polyheap, usual_threads, false>, at_least(46));
  add_figure("free_scattered", frees<Polyheap, many_threads, true>, at_least(16));
  add_figure("create_64", create_64, at_most(1));
  add_figure("alloc_registers", alloc_registers);
  add_allocation_figures<Bump>("bump_");

  // The built-in heap needs many seconds for each of the other workloads.
  add_figure("builtin_alloc_16", allocations<Builtin, 16>);
  add_figure("builtin_alloc_64", allocations<Builtin, 64>);
  add_figure("builtin_free_64", frees<Builtin, usual_threads, false>);
  return true;
}();

}  // namespace
}  // namespace bench
