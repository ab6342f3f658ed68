// What the stress test's device threads do.
#pragma once

#include "payload.hpp"

#include <cuda/atomic>

namespace stress {

using shared_word = cuda::atomic_ref<uint64_t, cuda::thread_scope_device>;

struct Tally {
  uint64_t allocations = 0;
  uint64_t frees = 0;
  uint64_t nulls = 0;
  uint64_t damaged = 0;

  POLYHEAP_FN void count_attempt(bool succeeded) { ++(succeeded ? allocations : nulls); }

  POLYHEAP_DEVICE void check_and_free(Payload payload) {
    if (payload.word() == 0) return;
    if (!payload.intact()) ++damaged;
    payload.free();
    ++frees;
  }

  // The order is relaxed, so that it hides no race in the heap.
  POLYHEAP_FN void add_to(Tally& total) const {
    auto const add = [](uint64_t& sum, uint64_t term) {
      if (term != 0) shared_word(sum).fetch_add(term, cuda::std::memory_order_relaxed);
    };
    add(total.allocations, allocations);
    add(total.frees, frees);
    add(total.nulls, nulls);
    add(total.damaged, damaged);
  }
};

// The state that all streams share.
struct Board {
  static constexpr std::size_t tally_count = 1024;  // so that threads seldom add to the same one

  uint64_t* cells;
  std::size_t cell_count;
  Tally* tallies;

  POLYHEAP_FN void record(Tally const& tally, uint64_t key) const {
    tally.add_to(tallies[key % tally_count]);
  }
};

// Each step makes a payload, swaps it into a random cell, and frees whatever another thread left.
struct Churn {
  static constexpr uint32_t steps = 16;

  POLYHEAP_DEVICE void operator()(std::size_t i) const {
    Tally tally;
    for (uint32_t step = 0; step < steps; ++step) {
      uint64_t const own = mix(seed + i * steps + step);
      uint64_t const shared = in_step ? mix(~seed + i / 32 * steps + step) : own;
      // Large blocks are slow and would fill the heap, so few threads ask for one.
      bool const large = i % large_stride == 0 && step == 0;
      auto const family =
          large ? Payload::large_family : static_cast<uint32_t>(shared % Payload::large_family);
      Payload const made = Payload::make(heap, static_cast<uint32_t>(own >> 56 << 8) | family);
      tally.count_attempt(made.word() != 0);
      shared_word const cell(board.cells[((shared >> 16) + i % 32) % board.cell_count]);
      tally.check_and_free(Payload(cell.exchange(made.word(), cuda::std::memory_order_acq_rel)));
    }
    board.record(tally, i);
  }

  ph::heap_ref heap;
  Board board;
  uint64_t seed;
  std::size_t large_stride;
  bool in_step;  // whether neighbouring threads choose one family and neighbouring cells
};

struct EmptyCell {
  POLYHEAP_DEVICE void operator()(std::size_t i) const {
    Tally tally;
    tally.check_and_free(Payload(board.cells[i]));
    board.cells[i] = 0;
    board.record(tally, i);
  }

  Board board;
};

// Births in a pool, and a pass in which a third of the objects die in each of two ways and a sixth
// have a child.
struct Generation {
  POLYHEAP_DEVICE void operator()(std::size_t i) const {
    Tally tally;
    give_birth(tally, mix(seed + i));
    board.record(tally, i);
  }

  POLYHEAP_DEVICE void operator()(Item& item) const {
    Tally tally;
    if (!item.pattern().intact()) ++tally.damaged;
    uint64_t const fate = mix(seed ^ item.tag);
    if (fate % 6 == 0) give_birth(tally, fate >> 16);
    if (fate % 3 == 1 && ph::retire(&item)) ++tally.frees;
    if (fate % 3 == 2) {
      ph::destroy(&item);
      ++tally.frees;
    }
    board.record(tally, fate >> 32);
  }

  POLYHEAP_DEVICE void give_birth(Tally& tally, uint64_t random) const {
    tally.count_attempt(create_item(pool, random & 0xffff) != nullptr);
  }

  ph::pool_ref<Item> pool;
  Board board;
  uint64_t seed;
};

// A little under half, to leave room for a guard.
struct TakeHalfPage {
  POLYHEAP_DEVICE void operator()(std::size_t i) const { blocks[i] = heap.allocate(32'000); }

  ph::heap_ref heap;
  void** blocks;
};

struct FreeBlock {
  POLYHEAP_DEVICE void operator()(std::size_t i) const { ph::deallocate(blocks[i]); }

  void** blocks;
};

}  // namespace stress
