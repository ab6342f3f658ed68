// A heap as the memory of Thrust's containers and algorithms.
#include "heap_blocks.hpp"

#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <cstdint>
#include <numeric>
#include <vector>

using namespace test;

using heap_vector = thrust::device_vector<int, ph::allocator<int>>;

struct is_even {
  POLYHEAP_FN bool operator()(int value) const { return value % 2 == 0; }
};

DEVICE_TEST(HeapAllocator, BacksADeviceVectorAndGrowsForIt) {
  ph::heap heap({.initial_bytes = 2 * mib});
  {
    heap_vector values(1000, 3, ph::allocator<int>(heap));
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(values.data().get()) % 256, 0);
    values.resize(2'000'000, 1);
    EXPECT_EQ(thrust::reduce(values.begin(), values.end()), 2'002'000);
    ph::heap_stats const stats = heap.stats();
    EXPECT_EQ(stats.live_objects, 1);
    EXPECT_GE(stats.live_bytes, values.size() * sizeof(int));
  }
  expect_empty(heap);
}

DEVICE_TEST(HeapAllocator, BacksTemporaryStorage) {
  constexpr int count = 1 << 20;
  ph::heap heap({.initial_bytes = 2 * mib});
  thrust::device_vector<int> values(count);
  thrust::sequence(values.begin(), values.end());
  thrust::stable_partition(thrust::device(ph::allocator<char>(heap)), values.begin(), values.end(),
                           is_even{});
  EXPECT_GT(heap.stats().mapped_bytes, count * sizeof(int));
  expect_empty(heap);

  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_partition(expected, is_even{});
  std::vector<int> found(count);
  copy_to_host(found.data(), values.data().get(), count * sizeof(int));
  EXPECT_EQ(found, expected);
}

DEVICE_TEST(HeapAllocator, KeepsItsHeapAlive) {
  auto const make = [] {
    ph::heap heap = fixed_heap(mib);
    return heap_vector(100, 2, ph::allocator<int>(heap));
  };
  heap_vector values = make();
  values.resize(10'000, 1);
  EXPECT_EQ(thrust::reduce(values.begin(), values.end()), 10'100);
}

DEVICE_TEST(HeapAllocator, ThrowsPastMaxBytesAndStillWorks) {
  ph::heap heap = fixed_heap(mib);
  ph::allocator<int> allocator(heap);
  for (std::size_t const count : {mib, SIZE_MAX / sizeof(int) + 2}) {
    EXPECT_TRUE(throws<ph::out_of_memory>([&] { return allocator.allocate(count); }, "max_bytes"));
  }
  allocator.deallocate(allocator.allocate(1000), 1000);
  expect_empty(heap);
}

DEVICE_TEST(HeapAllocator, IsEqualToThoseOfTheSameHeap) {
  ph::heap heap = fixed_heap(mib);
  ph::allocator<int> const converted = ph::allocator<char>(heap);
  EXPECT_TRUE(converted == ph::allocator<int>(heap));
  EXPECT_FALSE(converted == ph::allocator<int>());
}
