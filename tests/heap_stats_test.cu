// What stats() reports, and what many small containers cost.
#include "heap_blocks.hpp"

#include <gmock/gmock.h>

#include <sstream>
#include <vector>

using namespace test;
using testing::ContainsRegex;
using testing::HasSubstr;

struct Leaky {
  double payload[5];
};

static void leak_ten(ph::heap const& heap) {
  ph::launch(10, [source = heap.ref()] POLYHEAP_DEVICE(std::size_t) { source.create<Leaky>(); });
}

DEVICE_TEST(HeapStats, LeaksOfSeveralLaunchesAreCountedUnderTheirType) {
  ph::heap heap;
  for (int launch = 0; launch < 5; ++launch) leak_ten(heap);
  ph::heap_stats const stats = heap.stats();
  EXPECT_EQ(stats.live_objects, 50);
  EXPECT_EQ(stats.live_bytes, 50 * sizeof(Leaky));
  ASSERT_EQ(stats.by_type.size(), 1);
  EXPECT_EQ(stats.by_type[0].name, "Leaky");
  EXPECT_EQ(stats.by_type[0].live_objects, 50);
}

DEVICE_TEST(HeapStats, PrintsATableWithTheMostBytesFirst) {
  ph::heap heap = fixed_heap(4 * mib);
  leak_ten(heap);
  block_table const raw(7);
  raw.allocate(heap, 1000);
  ph::heap_stats const stats = heap.stats();
  EXPECT_EQ(stats.live_objects, 17);
  EXPECT_GE(stats.live_bytes, 7000 + 10 * sizeof(Leaky));
  EXPECT_LE(stats.free_bytes + stats.live_bytes, stats.mapped_bytes);
  EXPECT_GT(stats.metadata_bytes, 0);

  std::ostringstream table;
  table << stats;
  EXPECT_THAT(table.str(), ContainsRegex("raw blocks. +7 .*\n *Leaky +10 +400"));
  EXPECT_THAT(table.str(), HasSubstr("mapped"));
}

DEVICE_TEST(HeapStats, LeavesAFaultForALaterCall) {
  ph::heap heap = fixed_heap(mib);
  EXPECT_EQ(allocate_one(heap, 2 * mib), nullptr);
  EXPECT_EQ(heap.stats().live_objects, 0);
  EXPECT_TRUE(runs_out(heap));
}

DEVICE_TEST(HeapStats, AThousandSmallContainersMapLittle) {
  ph::heap heap;
  {
    std::vector<ph::object_vector<Shape>> containers;
    for (int i = 0; i < 1000; ++i) {
      containers.emplace_back(heap).append_mixed(
          10, [] POLYHEAP_DEVICE(std::size_t k, ph::slot<Shape> slot) {
            if (k % 3 == 0) slot.emplace<Square>(1);
            if (k % 3 == 1) slot.emplace<Rect>(1, 2);
            if (k % 3 == 2) slot.emplace<Strip>(3);
          });
    }
    ph::heap_stats const stats = heap.stats();
    EXPECT_EQ(stats.live_objects, 10'000);
    EXPECT_EQ(stats.by_type.size(), 3);
    EXPECT_LE(stats.mapped_bytes, 256 * mib);
  }
  expect_empty(heap);
}
