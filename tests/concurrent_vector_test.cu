// concurrent_vector within its capacity, past it, and at the end of the heap.
#include "support/test.hpp"

#include <gmock/gmock.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace test {
namespace {

using testing::ElementsAre;

constexpr std::size_t side = 1024;

struct Point {
  std::uint32_t x;
  std::uint32_t y;

  POLYHEAP_FN explicit Point(std::size_t index)
      : x(static_cast<std::uint32_t>(index % side)), y(static_cast<std::uint32_t>(index / side)) {}
  explicit operator std::size_t() const { return y * side + x; }
};

// Pushes T(first), T(first + 1) and so on.
template <class T>
void push(ph::concurrent_vector<T>& values, std::size_t first, std::size_t count,
          ph::stream_ref stream = {}) {
  auto const ref = values.ref();
  ph::launch(stream, count,
             [ref, first] POLYHEAP_DEVICE(std::size_t i) { ref.push_back(T(first + i)); });
}

template <class T>
std::vector<std::size_t> sorted_indices(std::vector<T> const& values) {
  std::vector<std::size_t> indices;
  indices.reserve(values.size());
  for (T const& value : values) indices.push_back(static_cast<std::size_t>(value));
  std::ranges::sort(indices);
  return indices;
}

template <class T>
void expect_each_once(ph::concurrent_vector<T>& values, std::size_t count) {
  std::vector<std::size_t> const indices = sorted_indices(values.to_host());
  ASSERT_EQ(indices.size(), count);
  for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(indices[i], i);
}

DEVICE_TEST(ConcurrentVector, AMillionThreadsPushIntoAnEmptyOne) {
  ph::concurrent_vector<Point> points;
  EXPECT_TRUE(points.empty());
  push(points, 0, side * side);
  expect_each_once(points, side * side);
}

DEVICE_TEST(ConcurrentVector, KeepsEachValueOnEitherSideOfItsCapacity) {
  for (std::size_t const count : {0, 1, 999, 1000, 1001, 1033, 70'000}) {
    ph::concurrent_vector<std::size_t> values;
    values.reserve(1000);
    ASSERT_GE(values.capacity(), 1000);
    push(values, 0, count);
    expect_each_once(values, count);
  }
}

DEVICE_TEST(ConcurrentVector, OneRefServesKernelsBeforeAndAfterGrowth) {
  ph::concurrent_vector<Point> points;
  auto const ref = points.ref();
  constexpr std::size_t each = 30'000;
  for (std::size_t round = 0; round < 6; ++round) {
    ph::launch(each,
               [ref, round] POLYHEAP_DEVICE(std::size_t i) { ref.emplace_back(round * each + i); });
    if (round % 2 == 1) expect_each_once(points, (round + 1) * each);
  }
}

DEVICE_TEST(ConcurrentVector, DivergentLanesPushToDifferentVectors) {
  ph::concurrent_vector<std::size_t> thirds;
  ph::concurrent_vector<std::size_t> others;
  auto const a = thirds.ref();
  auto const b = others.ref();
  ph::launch(90'000, [a, b] POLYHEAP_DEVICE(std::size_t i) {
    bool const third = i % 3 == 0;
    (third ? a : b).push_back(third ? i / 3 : i - i / 3 - 1);
  });
  expect_each_once(thirds, 30'000);
  expect_each_once(others, 60'000);
}

DEVICE_TEST(ConcurrentVector, StartsFromAStdVectorAndServesThrust) {
  ph::concurrent_vector<int> values(std::vector{7, 5});
  EXPECT_THAT(values.to_host(), ElementsAre(7, 5));
  push(values, 1, 3);
  thrust::sort(values.policy(), values.begin(), values.end());
  EXPECT_THAT(values.to_host(), ElementsAre(1, 2, 3, 5, 7));
  EXPECT_EQ(thrust::reduce(values.policy(), values.begin(), values.end()), 18);
}

DEVICE_TEST(ConcurrentVector, ClearDropsSpilledValuesToo) {
  ph::heap heap;
  ph::stream const stream;
  {
    ph::concurrent_vector<Point> points(heap, stream);
    push(points, 5, 100'000, stream);
    points.clear();
    push(points, 0, 10, stream);
    expect_each_once(points, 10);
    push(points, 10, 100'000, stream);
  }
  EXPECT_EQ(heap.stats().live_bytes, 0);
  heap.verify();
}

DEVICE_TEST(ConcurrentVector, MovesWithItsValues) {
  ph::concurrent_vector<Point> source;
  push(source, 0, 5000);
  ph::concurrent_vector<Point> target = std::move(source);
  expect_each_once(target, 5000);
}

DEVICE_TEST(ConcurrentVector, AtMaxBytesItKeepsExactlyThePushesThatSucceeded) {
  ph::heap heap{{.max_bytes = 4 * mib}};
  ph::concurrent_vector<Point> points(heap);
  auto const ref = points.ref();
  auto const stored = tabulate<char>(side * side, [ref] POLYHEAP_DEVICE(std::size_t i) {
    return static_cast<char>(ref.emplace_back(i));
  });
  std::vector<std::size_t> expected;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (stored[i] != 0) expected.push_back(i);
  }
  ASSERT_GT(expected.size(), 0);
  ASSERT_LT(expected.size(), stored.size());

  EXPECT_TRUE(throws<ph::out_of_memory>([&] { return points.size(); }, "max_bytes"));
  EXPECT_EQ(points.size(), expected.size());
  EXPECT_TRUE(sorted_indices(points.to_host()) == expected);
}

}  // namespace
}  // namespace test
