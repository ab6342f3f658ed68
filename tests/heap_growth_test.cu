// A heap's size: its options, reserve() and trim(), and the smallest and largest heaps and blocks.
#include "heap_blocks.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

using namespace test;

constexpr std::size_t gib = 1024 * mib;

// How large a heap this machine can give, with room to spare. The tests touch little of it.
static std::size_t usable_bytes() {
#if POLYHEAP_CUDA
  std::size_t available = 0;
  std::size_t total = 0;
  check_cuda(cudaMemGetInfo(&available, &total));
#else
  auto const available = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
#endif
  return available / 8 * 7;
}

static char const* why_not(std::size_t bytes) {
  if (address_sanitized)
    return "AddressSanitizer's shadow of this heap would take too much memory.";
  return usable_bytes() < bytes ? "This machine has too little memory." : nullptr;
}

// Allocates every block, and then checks that each one's ends can be written and read.
static void expect_usable(ph::heap& heap, std::vector<std::size_t> const& sizes) {
  std::vector<extent> blocks;
  for (std::size_t const bytes : sizes) {
    blocks.push_back({allocate_one(heap, bytes), bytes});
    ASSERT_NE(blocks.back().first, nullptr) << bytes;
    write_byte(blocks.back().first, static_cast<char>(blocks.size()));
    write_byte(blocks.back().first + bytes - 1, static_cast<char>(blocks.size()));
  }
  EXPECT_TRUE(disjoint(blocks));
  heap.verify();
  char mark = 0;
  for (extent const block : blocks) {
    EXPECT_EQ(read_byte(block.first), ++mark);
    EXPECT_EQ(read_byte(block.first + block.bytes - 1), mark);
    free_one(block.first);
  }
  expect_empty(heap);
}

DEVICE_TEST(HeapGrowth, TinyAndHugeHeapsServeBlocksFromAByteToAGibibyte) {
  if (char const* const reason = why_not(6 * gib)) GTEST_SKIP() << reason;
  ph::heap tiny = fixed_heap(mib);
  ph::heap huge = fixed_heap(std::min(40 * gib, usable_bytes()));
  expect_usable(tiny, {1, 100, 32 * kib, 32 * kib + 1, 512 * kib});

  // The small blocks come last, so that they lie past 4 GiB.
  std::vector<std::size_t> sizes(4, gib);
  for (std::size_t bytes = gib / 2; bytes != 0; bytes /= 2) sizes.push_back(bytes);
  expect_usable(huge, sizes);
}

DEVICE_TEST(HeapGrowth, TrimReturnsFromFourGibibytesToTheInitialSize) {
  if (char const* const reason = why_not(5 * gib)) GTEST_SKIP() << reason;
  ph::heap heap({.initial_bytes = 8 * mib, .max_bytes = 5 * gib});
  heap.reserve(4 * gib);
  block_table const table(4 * gib / (32 * kib));
  table.allocate(heap, 32 * kib);
  heap.synchronize();
  EXPECT_GE(heap.stats().mapped_bytes, 4 * gib);
  table.free();
  heap.trim();
  EXPECT_EQ(heap.stats().mapped_bytes, 8 * mib);
  expect_empty(heap);
}

DEVICE_TEST(HeapGrowth, OptionsAreRoundedUpToPagesAndChecked) {
  ph::heap const heap({.max_bytes = 4 * mib - 1});
  EXPECT_EQ(heap.stats().max_bytes, 4 * mib);
  EXPECT_EQ(heap.stats().mapped_bytes, 4 * mib);
  EXPECT_TRUE(
      throws<ph::usage_error>([] { return ph::heap({.initial_bytes = 2 * mib, .max_bytes = mib}); },
                              "initial_bytes", "max_bytes"));
}

DEVICE_TEST(HeapGrowth, ReservePastMaxBytesThrowsAndTheHeapStillWorks) {
  ph::heap heap({.initial_bytes = 2 * mib, .max_bytes = 8 * mib});
  for (std::size_t const bytes : {9 * mib, SIZE_MAX}) {
    EXPECT_TRUE(throws<ph::out_of_memory>([&] { heap.reserve(bytes); }, "max_bytes")) << bytes;
  }
  heap.reserve(6 * mib);
  expect_usable(heap, {5 * mib, 8});
}

DEVICE_TEST(HeapGrowth, ReserveGivesOnePieceInAFragmentedHeap) {
  ph::heap heap({.initial_bytes = 16 * mib, .max_bytes = 256 * mib});
  block_table const table(250);
  table.allocate(heap, page / 2 + 1);
  table.free(2);
  heap.trim();
  heap.reserve(6 * mib);
  EXPECT_NE(allocate_one(heap, 6 * mib - 16), nullptr);
  heap.synchronize();
}

// ctest runs the suite Limits again under valgrind, and with 4 GiB of address space.

DEVICE_TEST(Limits, AHeapWithDefaultOptionsServesSmallAndLargeBlocks) {
  ph::heap heap;
  expect_usable(heap, {1, 24, 1000, 32 * kib, mib});
}

DEVICE_TEST(Limits, RefsAndBlocksSurviveGrowthTrimAndAMove) {
  ph::heap first({.initial_bytes = 2 * mib, .max_bytes = 128 * mib});
  ph::heap_ref const source = first.ref();
  char* const early = allocate_one(first, 100);
  write_byte(early, 42);

  ph::heap heap = std::move(first);
  heap.reserve(80 * mib);
  EXPECT_GE(heap.stats().free_bytes, 80 * mib);
  EXPECT_TRUE(heap.ref() == source);
  char* const gap = allocate_one(heap, 70 * mib);
  char* const late = allocate_one(heap, 4 * mib);
  ASSERT_NE(late, nullptr);
  write_byte(late + 4 * mib - 1, 43);

  free_one(gap);
  heap.trim();
  EXPECT_EQ(read_byte(early), 42);
  EXPECT_EQ(read_byte(late + 4 * mib - 1), 43);
  heap.verify();

  free_one(early);
  free_one(late);
  heap.trim();
  EXPECT_EQ(heap.stats().mapped_bytes, 2 * mib);
  heap.reserve(80 * mib);
  expect_usable(heap, {70 * mib, 100});
}

DEVICE_TEST(Limits, SeveralHeapsWithDefaultOptionsHoldContainers) {
  ph::heap first;
  ph::heap second;
  for (ph::heap* const heap : {&ph::default_heap(), &first, &second}) {
    ph::object_vector<Shape> shapes(*heap);
    shapes.append<Square>(1000, [] POLYHEAP_DEVICE(std::size_t) { return Square(2); });
    auto const area = [] POLYHEAP_DEVICE(Shape const& shape) { return shape.area(); };
    EXPECT_EQ(ph::transform_reduce(shapes, 0, cuda::std::plus<>{}, area), 4000);
  }
  expect_empty(first);
  expect_empty(second);
}
