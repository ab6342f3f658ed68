// Impossible requests and wrong frees are reported once, and change nothing.
#include "heap_blocks.hpp"

#include <cstdint>
#include <string>

using namespace test;

// Runs `misuse`, and expects one invalid_free and the same live blocks as before.
template <class Misuse>
static void expect_refused(ph::heap& heap, Misuse const& misuse) {
  ph::heap_stats const before = heap.stats();
  misuse();
  EXPECT_TRUE(throws<ph::invalid_free>([&] { heap.synchronize(); }));
  EXPECT_NO_THROW(heap.synchronize());
  ph::heap_stats const after = heap.stats();
  EXPECT_EQ(after.live_objects, before.live_objects);
  EXPECT_EQ(after.live_bytes, before.live_bytes);
  heap.verify();
}

static void* request(ph::heap const& heap, std::size_t bytes, std::size_t alignment) {
  return evaluate<void*>([=, source = heap.ref()]
                         POLYHEAP_DEVICE() { return source.allocate(bytes, alignment); });
}

DEVICE_TEST(HeapFaults, AnImpossibleSizeIsNamed) {
  ph::heap heap = fixed_heap(mib);
  for (std::size_t const bytes :
       {SIZE_MAX, SIZE_MAX - 15, SIZE_MAX / 2 + 1, (std::size_t{1} << 32) + 16}) {
    EXPECT_EQ(request(heap, bytes, 16), nullptr) << bytes;
    EXPECT_TRUE(throws<ph::out_of_memory>([&] { heap.synchronize(); }, "max_bytes")) << bytes;
  }
  expect_empty(heap);
}

DEVICE_TEST(HeapFaults, AnImpossibleAlignmentIsNamed) {
  ph::heap heap = fixed_heap(mib);
  for (std::size_t const alignment : {std::size_t{3}, std::size_t{0}, 2 * page}) {
    EXPECT_EQ(request(heap, 8, alignment), nullptr) << alignment;
    EXPECT_TRUE(throws<ph::usage_error>([&] { heap.synchronize(); }, "alignment",
                                        std::to_string(alignment)));
  }
  expect_empty(heap);
}

DEVICE_TEST(HeapFaults, AFailedCreateNamesTheTypeAndRunsNoConstructor) {
  ph::heap heap = fixed_heap(mib);
  block_table const held = fill(heap, 64);
  EXPECT_EQ(create_square(heap), nullptr);
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { heap.synchronize(); }, "Square"));
  EXPECT_EQ(Counted::constructed(), 0);

  held.free();
  Square* const square = create_square(heap);
  EXPECT_NE(square, nullptr);
  destroy_one(square);
  expect_empty(heap);
}

DEVICE_TEST(HeapFaults, FreeingNullDoesNothing) {
  ph::heap heap = fixed_heap(mib);
  free_one(nullptr);
  destroy_one(nullptr);
  expect_empty(heap);
}

static void free_a_stack_address() {
  ph::launch(1, [] POLYHEAP_DEVICE(std::size_t i) { ph::deallocate(&i); });
}

DEVICE_TEST(HeapFaults, AnAddressOutsideEveryHeapIsRefused) {
  ph::heap heap = fixed_heap(mib);
  device_array<char> const foreign(64);
  expect_refused(heap, free_a_stack_address);
  expect_refused(heap, [&] { free_one(foreign.data()); });
}

DEVICE_TEST(HeapFaults, InteriorAndRepeatedFreesAreRefused) {
  for (bool const checked : {false, true}) {
    for (std::size_t const bytes : {std::size_t{40}, 3 * page}) {
      SCOPED_TRACE(testing::Message() << bytes << " bytes, checked: " << checked);
      ph::heap heap = fixed_heap(2 * mib, checked);
      char* const block = allocate_one(heap, bytes);
      char* const neighbour = allocate_one(heap, bytes);
      expect_refused(heap, [&] { free_one(block + 1); });
      expect_refused(heap, [&] { free_one(block + bytes * 2 / 3); });
      free_one(block);
      heap.synchronize();
      expect_refused(heap, [&] { free_one(block); });
      free_one(neighbour);
      expect_refused(heap, [&] { free_one(neighbour); });
      expect_empty(heap);
    }
  }
}

DEVICE_TEST(HeapFaults, OfManyThreadsThatFreeOneBlockOneSucceeds) {
  ph::heap heap = fixed_heap(mib);
  char* const block = allocate_one(heap, 64);
  char* const neighbour = allocate_one(heap, 64);
  ph::launch(1024, [=] POLYHEAP_DEVICE(std::size_t) { ph::deallocate(block); });
  EXPECT_TRUE(throws<ph::invalid_free>([&] { heap.synchronize(); }));
  EXPECT_EQ(heap.stats().live_objects, 1);
  free_one(neighbour);
  expect_empty(heap);
}

DEVICE_TEST(HeapFaults, AWrongDestroyRunsNoDestructor) {
  ph::heap heap = fixed_heap(2 * mib);
  Square* const square = create_square(heap);
  char* const raw = allocate_one(heap, sizeof(Square));
  expect_refused(heap, [&] { free_one(square); });
  expect_refused(heap, [&] { destroy_one(reinterpret_cast<Shape*>(raw)); });
  expect_refused(
      heap, [&] { destroy_one(reinterpret_cast<Shape*>(reinterpret_cast<char*>(square) + 8)); });
  EXPECT_EQ(Counted::destroyed(), 0);

  destroy_one(square);
  expect_refused(heap, [&] { destroy_one(square); });
  EXPECT_EQ(Counted::destroyed(), 1);
}

DEVICE_TEST(HeapFaults, AVectorsElementCannotBeDestroyed) {
  ph::heap heap;
  ph::object_vector<Shape> shapes(heap);
  ph::handle<Shape> const element = shapes.emplace_back<Square>(3);
  expect_refused(heap, [&] { destroy_one(element.get()); });
  EXPECT_EQ(shapes.size(), 1);
  EXPECT_EQ(Counted::destroyed(), 0);
}

DEVICE_TEST(HeapFaults, OneKindOfFaultDoesNotHideAnother) {
  ph::heap heap = fixed_heap(mib);
  free_one(allocate_one(heap, 32) + 1);
  EXPECT_EQ(allocate_one(heap, 2 * mib), nullptr);
  EXPECT_TRUE(throws<ph::invalid_free>([&] { heap.synchronize(); }));
  EXPECT_TRUE(runs_out(heap));
  EXPECT_NO_THROW(heap.synchronize());
}

DEVICE_TEST(HeapFaults, AFaultThatWasNeverThrownIsPrintedWhenTheHeapDies) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(request(fixed_heap(mib), 8, 3), nullptr);
  std::string const printed = testing::internal::GetCapturedStderr();
  EXPECT_NE(printed.find("alignment"), std::string::npos) << printed;
}
