// What a checked heap, heap::verify() and AddressSanitizer find.
#include "heap_blocks.hpp"

#include <gmock/gmock.h>

#include <cstring>
#include <string>

using namespace test;

// Sizes that fill their slot, that leave padding, and that take a run of pages.
constexpr std::size_t block_sizes[] = {1, 48, 50, 5000, page, 3 * page + 5};

static ph::heap checked_heap() { return fixed_heap(4 * mib, true); }

// What a checked heap prints as it dies, after `use`.
template <class Use>
static std::string last_words(Use const& use) {
  testing::internal::CaptureStderr();
  {
    ph::heap heap = checked_heap();
    use(heap);
  }
  return testing::internal::GetCapturedStderr();
}

DEVICE_TEST(HeapChecked, CorrectUseIsSilent) {
  auto const use = [](ph::heap& heap) {
    for (std::size_t const bytes : block_sizes) {
      char* const block = allocate_one(heap, bytes);
      write_byte(block);
      write_byte(block + bytes - 1);
      heap.verify();
      free_one(block);
    }
    destroy_one(create_square(heap));
    expect_empty(heap);
  };
  EXPECT_EQ(last_words(use), "");
}

DEVICE_TEST(HeapChecked, AnOverrunOfOneByteIsFoundByTheFree) {
  for (std::size_t const bytes : block_sizes) {
    ph::heap heap = checked_heap();
    char* const block = allocate_one(heap, bytes);
    write_byte(block + bytes);
    free_one(block);
    EXPECT_TRUE(throws<ph::heap_corruption>([&] { heap.synchronize(); }, "past")) << bytes;
    expect_empty(heap);
  }
}

DEVICE_TEST(HeapChecked, AnOverrunOfALiveObjectIsFoundByVerify) {
  ph::heap heap = checked_heap();
  Square* const square = create_square(heap);
  char* const end = reinterpret_cast<char*>(square) + sizeof(Square);
  write_byte(end);
  EXPECT_TRUE(throws<ph::heap_corruption>([&] { heap.verify(); }, "Square"));
  destroy_one(square);
  expect_empty(heap);
}

DEVICE_TEST(HeapChecked, AWriteAfterFreeIsFoundByVerify) {
  for (std::size_t const bytes : block_sizes) {
    ph::heap heap = checked_heap();
    char* const block = allocate_one(heap, bytes);
    free_one(block);
    write_byte(block);
    EXPECT_TRUE(throws<ph::heap_corruption>([&] { heap.verify(); }, "after")) << bytes;
    expect_empty(heap);
  }
}

DEVICE_TEST(HeapChecked, AWriteAfterFreeIsFoundWhenTheQuarantineEnds) {
  ph::heap heap = checked_heap();
  char* const block = allocate_one(heap, 64);
  free_one(block);
  write_byte(block + 63);
  block_table const others(2 * ph::detail::quarantine_slots);
  others.allocate(heap, 16);
  others.free();
  EXPECT_TRUE(throws<ph::heap_corruption>([&] { heap.synchronize(); }, "after"));
  expect_empty(heap);
}

DEVICE_TEST(HeapChecked, AFreedBlockIsPoisonedAndNotReusedAtOnce) {
  ph::heap heap = checked_heap();
  char* const block = allocate_one(heap, 64);
  write_byte(block + 10);
  free_one(block);
  block_table const later(2000);
  later.allocate(heap, 64);
  EXPECT_EQ(std::ranges::count(later.to_host(), block, &extent::first), 0);
  EXPECT_EQ(static_cast<unsigned char>(read_byte(block + 10)), ph::detail::poison_byte);
  later.free();
  expect_empty(heap);
}

DEVICE_TEST(HeapChecked, LeaksAreListedByTypeWhenTheHeapDies) {
  std::string const printed = last_words([](ph::heap& heap) {
    for (int i = 0; i < 37; ++i) create_square(heap);
    block_table(11).allocate(heap, 100);
  });
  EXPECT_THAT(printed, testing::ContainsRegex("Square +37 "));
  EXPECT_THAT(printed, testing::ContainsRegex("raw blocks. +11 "));
  EXPECT_EQ(Counted::destroyed(), 0);
  Counted::reset();
}

#if !POLYHEAP_CUDA

// The host can use the cpu back end's heaps directly, so these need no launch.
class HeapAddressSanitizerDeathTest : public testing::Test {
protected:
  void SetUp() override {
    if (!address_sanitized) GTEST_SKIP() << "This test needs -fsanitize=address.";
    GTEST_FLAG_SET(death_test_style, "threadsafe");
  }

  static void touch(void* address) { *static_cast<char volatile*>(address) = 1; }

  ph::heap heap = fixed_heap(4 * mib);
};

TEST_F(HeapAddressSanitizerDeathTest, SeesAnOverrun) {
  for (std::size_t const bytes : block_sizes) {
    char* const block = allocate_one(heap, bytes);
    ASSERT_NE(allocate_one(heap, bytes), nullptr);
    std::memset(block, 0, bytes);
    EXPECT_DEATH(touch(block + bytes), "AddressSanitizer") << bytes;
  }
}

TEST_F(HeapAddressSanitizerDeathTest, SeesAUseAfterFree) {
  for (std::size_t const bytes : {std::size_t{48}, 3 * page}) {
    char* const block = allocate_one(heap, bytes);
    free_one(block);
    EXPECT_DEATH(touch(block), "AddressSanitizer") << bytes;
  }
}

TEST_F(HeapAddressSanitizerDeathTest, SeesAUseAfterDestroy) {
  Square* const square = create_square(heap);
  destroy_one(square);
  EXPECT_DEATH(touch(square), "AddressSanitizer");
}

#endif
