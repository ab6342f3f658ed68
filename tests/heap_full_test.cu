// A heap returns null only when it is full, and works again afterwards.
#include "heap_blocks.hpp"

using namespace test;

static std::size_t fresh_capacity(std::size_t heap_bytes, std::size_t block_bytes) {
  ph::heap heap = fixed_heap(heap_bytes);
  return fill(heap, block_bytes).live();
}

DEVICE_TEST(HeapFull, NearlyAllOfItIsUsefulAtTheFirstNull) {
  if (address_sanitized) GTEST_SKIP() << "AddressSanitizer adds guard bytes to each block.";
  for (std::size_t const bytes : {24, 64, 200}) {
    EXPECT_GE(fresh_capacity(8 * mib, bytes) * bytes, 8 * mib * 98 / 100) << bytes;
  }
}

DEVICE_TEST(HeapFull, PagesOfSmallBlocksServeLargerOnes) {
  ph::heap heap = fixed_heap(16 * mib);
  fill(heap, 32).free();
  block_table const larger = fill(heap, 4 * kib);
  EXPECT_GE(larger.live() * 100, fresh_capacity(16 * mib, 4 * kib) * 99);
  EXPECT_TRUE(disjoint(larger.to_host()));
  heap.verify();
}

DEVICE_TEST(HeapFull, AMillionThreadsGetNullAndThenItWorksAgain) {
  ph::heap heap = fixed_heap(4 * mib);
  block_table const held = fill(heap, 64);
  std::size_t const capacity = held.live();

  block_table const latecomers(std::size_t{1} << 20);
  latecomers.allocate(heap, 64);
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { heap.synchronize(); }, "64", "max_bytes"));
  EXPECT_NO_THROW(heap.synchronize());
  EXPECT_EQ(latecomers.live(), 0);

  held.free();
  EXPECT_EQ(fill(heap, 64).live(), capacity);
  heap.verify();
}

DEVICE_TEST(HeapFull, EveryThreadFreesOneAndThenAllocatesOne) {
  for (std::size_t const bytes : {16, 200, 5000, 40'000}) {
    SCOPED_TRACE(bytes);
    ph::heap heap = fixed_heap(4 * mib);
    block_table const table = fill(heap, bytes);
    std::size_t const capacity = table.live();
    ph::launch(table.size(),
               [source = heap.ref(), blocks = table.data()] POLYHEAP_DEVICE(std::size_t i) {
                 for (int turn = 0; turn < 4 && blocks[i].first != nullptr; ++turn) {
                   ph::deallocate(blocks[i].first);
                   blocks[i].first = static_cast<char*>(source.allocate(blocks[i].bytes));
                 }
               });
    EXPECT_NO_THROW(heap.synchronize());
    EXPECT_EQ(table.live(), capacity);
    EXPECT_TRUE(disjoint(table.to_host()));
    heap.verify();
  }
}

DEVICE_TEST(HeapFull, EachScatteredHoleIsFound) {
  ph::heap heap = fixed_heap(8 * mib);
  block_table const table = fill(heap, 48);
  std::size_t const capacity = table.live();
  for (std::size_t const stride : {2, 97, 5003}) {
    table.free(stride);
    table.allocate(heap, 48, stride);
    static_cast<void>(runs_out(heap));  // entries that were null before ask as well
    EXPECT_EQ(table.live(), capacity) << stride;
  }
  EXPECT_TRUE(disjoint(table.to_host()));
  heap.verify();
}

DEVICE_TEST(HeapFull, OneThreadFindsTheRoomThatWasHeldForOthers) {
  std::size_t const capacity = fresh_capacity(8 * mib, 256);
  ph::heap heap = fixed_heap(8 * mib);
  block_table const crowd(capacity / 2);
  crowd.allocate(heap, 256);
  heap.synchronize();
  auto const rest = evaluate<std::size_t>([source = heap.ref()] POLYHEAP_DEVICE() {
    std::size_t count = 0;
    while (source.allocate(256) != nullptr) ++count;
    return count;
  });
  EXPECT_TRUE(runs_out(heap));
  EXPECT_EQ(crowd.size() + rest, capacity);
}

DEVICE_TEST(HeapFull, EmptyPagesOfEverySizeClassJoinIntoOneBlock) {
  ph::heap heap = fixed_heap(32 * mib);
  ph::launch(50'000, [source = heap.ref()]
             POLYHEAP_DEVICE(std::size_t i) { ph::deallocate(source.allocate(1 + i * 13 % 512)); });
  heap.synchronize();
  EXPECT_NE(allocate_one(heap, 31 * mib), nullptr);
  heap.synchronize();
  heap.verify();
}

DEVICE_TEST(HeapFull, AQuarantineIsEmptiedBeforeNullIsReturned) {
  ph::heap heap = fixed_heap(2 * mib, true);
  block_table const first = fill(heap, 100);
  std::size_t const capacity = first.live();
  first.free();

  block_table const second(capacity);
  second.allocate(heap, 100);
  EXPECT_NO_THROW(heap.synchronize());
  second.free();

  char* const large = allocate_one(heap, mib);
  EXPECT_NE(large, nullptr);
  free_one(large);
  expect_empty(heap);
}
