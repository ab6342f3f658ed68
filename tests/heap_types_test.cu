// A heap with very many types. This file is slow to compile, so it holds nothing else.
#include "heap_blocks.hpp"

#include <cuda/std/utility>

using namespace test;

constexpr int type_count = 500;

struct Entry {
  int number;
};

template <int Number>
struct Numbered : Entry {
  POLYHEAP_FN Numbered() : Entry{Number} {}
};

// A function for each type compiles much faster than one that holds them all.
template <int Number>
[[gnu::noinline]] POLYHEAP_DEVICE void emplace_numbered(ph::slot<Entry> slot) {
  slot.emplace<Numbered<Number>>();
}

template <int... Numbers>
POLYHEAP_DEVICE void emplace_any(int number, ph::slot<Entry> slot,
                                 cuda::std::integer_sequence<int, Numbers...> /*all*/) {
  [[maybe_unused]] bool const done[] = {
      (number == Numbers && (emplace_numbered<Numbers>(slot), true))...};
}

DEVICE_TEST(HeapTypes, FiveHundredTypesOfOneObjectEachMapLittle) {
  ph::heap heap;
  {
    ph::object_pool<Entry> entries(heap);
    entries.append_mixed(type_count, [] POLYHEAP_DEVICE(std::size_t i, ph::slot<Entry> slot) {
      emplace_any(static_cast<int>(i), slot, cuda::std::make_integer_sequence<int, type_count>{});
    });
    auto const number = [] POLYHEAP_DEVICE(Entry const& entry) { return entry.number; };
    EXPECT_EQ(ph::transform_reduce(entries, 0, cuda::std::plus<>{}, number),
              type_count * (type_count - 1) / 2);
    ph::heap_stats const stats = heap.stats();
    EXPECT_EQ(stats.live_objects, type_count);
    EXPECT_EQ(stats.by_type.size(), type_count);
    EXPECT_LE(stats.mapped_bytes, 256 * mib);
  }
  expect_empty(heap);
}
