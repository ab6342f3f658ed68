// Thrust and CUB over an abstract base that cannot be copied, against std:: over the areas.
#include "support/areas.hpp"
#include "support/test.hpp"

#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_ptr.h>
#include <thrust/extrema.h>
#include <thrust/fill.h>
#include <thrust/find.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>
#include <cuda/std/functional>

#if POLYHEAP_CUDA
#include <cub/device/device_for.cuh>
#include <cub/device/device_reduce.cuh>
#endif

#include <algorithm>
#include <numeric>

namespace test {
namespace {

constexpr int count = 5000;

// A permutation of the numbers below `count`.
POLYHEAP_FN int scrambled(std::size_t i) { return static_cast<int>((i * 2003 + 77) % count); }

POLYHEAP_FN bool is_even(int area) { return area % 2 == 0; }

struct HasEvenArea {
  POLYHEAP_FN bool operator()(Shape const& s) const { return is_even(s.area()); }
};

struct AreaOf {
  POLYHEAP_FN int operator()(Shape const& s) const { return s.area(); }
};

struct Smaller {
  POLYHEAP_FN bool operator()(Shape const& a, Shape const& b) const { return a.area() < b.area(); }
};

shape_vector make_shapes(ph::stream_ref stream = {}) {
  shape_vector shapes(stream);
  shapes.append_mixed(count, [] POLYHEAP_DEVICE(std::size_t i, ph::slot<Shape> slot) {
    if (i % 3 == 0) {
      slot.emplace<Strip>(scrambled(i));
    } else {
      slot.emplace<Rect>(1, scrambled(i));
    }
  });
  return shapes;
}

std::vector<int> make_model() {
  std::vector<int> model(count);
  for (std::size_t i = 0; i < model.size(); ++i) model[i] = scrambled(i);
  return model;
}

// The areas after grow(1).
std::vector<int> grown_model() {
  auto model = make_model();
  for (std::size_t i = 0; i < model.size(); ++i) model[i] = (model[i] + 1) * (i % 3 == 0 ? 1 : 2);
  return model;
}

int sum_of(std::vector<int> const& values) {
  return std::accumulate(values.begin(), values.end(), 0);
}

template <class T>
thrust::device_ptr<T> start_of(device_array<T> const& values) {
  return thrust::device_ptr<T>(values.data());
}

DEVICE_TEST(Thrust, ForEachAndTransform) {
  auto const shapes = make_shapes();
  device_array<int> const out(count);
  thrust::for_each(shapes.begin(), shapes.end(), [] POLYHEAP_DEVICE(Shape & s) { s.grow(1); });
  thrust::transform(shapes.begin(), shapes.end(), start_of(out),
                    [] POLYHEAP_DEVICE(Shape const& s) -> int { return s.area(); });
  EXPECT_EQ(out.to_host(), grown_model());
}

DEVICE_TEST(Thrust, ReductionsAndSearches) {
  auto const shapes = make_shapes();
  auto const model = make_model();
  auto const first = shapes.begin();
  auto const last = shapes.end();
  auto const area = [] POLYHEAP_DEVICE(Shape const& s) -> int { return s.area(); };
  EXPECT_EQ(thrust::transform_reduce(first, last, area, 0, cuda::std::plus<>{}), sum_of(model));
  EXPECT_EQ(thrust::count_if(first, last, HasEvenArea{}), std::ranges::count_if(model, is_even));
  EXPECT_EQ(thrust::min_element(first, last, Smaller{}) - first,
            std::ranges::min_element(model) - model.begin());
  auto const is_42 = [] POLYHEAP_DEVICE(ph::handle<Shape> s) -> bool { return s->area() == 42; };
  EXPECT_EQ(thrust::find_if(first, last, is_42) - first,
            std::ranges::find(model, 42) - model.begin());
}

DEVICE_TEST(Thrust, Scans) {
  auto const shapes = make_shapes();
  auto const model = make_model();
  device_array<int> const out(count);
  std::vector<int> expected(count);

  thrust::transform_inclusive_scan(shapes.begin(), shapes.end(), start_of(out), AreaOf{},
                                   cuda::std::plus<>{});
  std::inclusive_scan(model.begin(), model.end(), expected.begin());
  EXPECT_EQ(out.to_host(), expected);

  thrust::transform_exclusive_scan(shapes.begin(), shapes.end(), start_of(out), AreaOf{}, 5,
                                   cuda::std::plus<>{});
  std::exclusive_scan(model.begin(), model.end(), expected.begin(), 5);
  EXPECT_EQ(out.to_host(), expected);
}

DEVICE_TEST(Thrust, CopyIfCopiesHandlesAndNoObject) {
  auto const shapes = make_shapes();
  device_array<ph::handle<Shape>> const out(count);
  ph::handle_iterator<Shape> const first(out.data());
  auto const last = thrust::copy_if(shapes.begin(), shapes.end(), first, HasEvenArea{});
  auto model = make_model();
  std::erase_if(model, std::not_fn(is_even));
  EXPECT_EQ(areas(first, last), model);
  EXPECT_EQ(Counted::constructed(), count);
}

DEVICE_TEST(Thrust, SortOnTheContainersStream) {
  ph::stream const stream;
  auto shapes = make_shapes(stream);
  thrust::sort(shapes.policy(), shapes.begin(), shapes.end(), Smaller{});
  EXPECT_EQ(areas(shapes), sequence(count));

  erase_multiples(shapes, 2);
  auto model = sequence(count);
  std::erase_if(model, is_even);
  EXPECT_EQ(areas(shapes), model);
}

DEVICE_TEST(Thrust, SortByKey) {
  auto const shapes = make_shapes();
  device_array<int> const keys(count);
  thrust::transform(shapes.begin(), shapes.end(), start_of(keys), AreaOf{});
  thrust::sort_by_key(start_of(keys), start_of(keys) + count, shapes.begin());
  EXPECT_EQ(areas(shapes), sequence(count));
}

DEVICE_TEST(Thrust, Partition) {
  auto const shapes = make_shapes();
  EXPECT_EQ(thrust::partition(shapes.begin(), shapes.end(), HasEvenArea{}) - shapes.begin(),
            count / 2);
  auto found = areas(shapes);
  EXPECT_TRUE(std::ranges::is_partitioned(found, is_even));
  std::ranges::sort(found);
  EXPECT_EQ(found, sequence(count));
}

struct CompareWithPosition {
  template <class Pair>
  POLYHEAP_FN bool operator()(Pair const& pair) const {
    Shape const& shape = thrust::get<0>(pair);
    return shape.area() == scrambled(thrust::get<1>(pair));
  }
};

DEVICE_TEST(Thrust, ZipIterators) {
  auto const shapes = make_shapes();
  auto const pairs =
      thrust::make_zip_iterator(shapes.begin(), thrust::counting_iterator<std::size_t>(0));
  EXPECT_EQ(thrust::count_if(pairs, pairs + count, CompareWithPosition{}), count);
}

DEVICE_TEST(Thrust, APoolsSnapshotsAreRanges) {
  shape_pool shapes;
  append_sequence(shapes, 100);
  auto const all = shapes.objects();
  thrust::sort(all.begin(), all.end(), Smaller{});
  EXPECT_EQ(areas(all), sequence(100));

  auto const strips = shapes.of<Strip>();
  thrust::for_each(strips.begin(), strips.end(), [] POLYHEAP_DEVICE(Strip & s) { s.length = 0; });
  EXPECT_EQ(total_area(shapes), 50 * 50);
}

// Counts its own destructions.
struct Mortal : Rect {
  counter_ref deaths;

  POLYHEAP_FN Mortal(int area, counter_ref own_count) : Rect(area, 1), deaths(own_count) {}
  POLYHEAP_FN ~Mortal() override { deaths.add(); }
};

DEVICE_TEST(Thrust, EraseDestroysWhatRemoveIfDropped) {
  device_array<std::int64_t> const deaths(6);
  shape_vector shapes;
  for (int i = 0; i < 6; ++i) shapes.emplace_back<Mortal>(i, counter_ref{deaths.data() + i});
  auto const kept_end = thrust::remove_if(shapes.begin(), shapes.end(), HasEvenArea{});
  EXPECT_EQ(Counted::destroyed(), 0);
  shapes.erase(kept_end, shapes.end());
  EXPECT_EQ(areas(shapes), (std::vector{1, 3, 5}));
  EXPECT_EQ(deaths.to_host(), (std::vector<std::int64_t>{1, 0, 1, 0, 1, 0}));
}

DEVICE_TEST(Thrust, OverwritingHandlesLosesNoObjectAndDestroysNoneTwice) {
  auto shapes = make_shapes();
  thrust::fill(shapes.begin(), shapes.end(), shapes[0]);
  shapes.erase(shapes.begin() + 2, shapes.end());
  EXPECT_EQ(Counted::live(), 1);
  EXPECT_EQ(areas(shapes), std::vector(2, scrambled(0)));
}

#if POLYHEAP_CUDA
DEVICE_TEST(Cub, DeviceForAndTransformReduce) {
  auto const shapes = make_shapes();
  check_cuda(cub::DeviceFor::ForEach(shapes.begin(), shapes.end(),
                                     [] POLYHEAP_DEVICE(Shape & s) { s.grow(1); }));

  device_array<int> const sum(1);
  std::size_t bytes = 0;
  auto const reduce = [&](void* scratch) {
    check_cuda(cub::DeviceReduce::TransformReduce(scratch, bytes, shapes.begin(), sum.data(), count,
                                                  cuda::std::plus<>{}, AreaOf{}, 0));
  };
  reduce(nullptr);
  device_array<char> const scratch(bytes);
  reduce(scratch.data());
  EXPECT_EQ(sum.to_host().front(), sum_of(grown_model()));
}
#endif

}  // namespace
}  // namespace test
