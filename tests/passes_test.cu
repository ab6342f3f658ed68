// for_each, erase_if and transform_reduce.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/test.hpp"

#include <cuda/functional>
#include <cuda/std/functional>

#include <numeric>

namespace test {
namespace {

using appender = void (*)(shape_container&, std::size_t count, int first);

template <class T>
void append_objects(shape_container& shapes, std::size_t count, int first) {
  shapes.append<T>(count,
                   [=] POLYHEAP_DEVICE(std::size_t i) { return T(first + static_cast<int>(i)); });
}

// Leaves most words of a page's bitmap empty, and with large objects most pages.
void thin_out(shape_container& shapes, std::vector<int>& model) {
  ph::erase_if(shapes, [] POLYHEAP_DEVICE(Shape const& s) { return s.area() % 101 != 1; });
  std::erase_if(model, [](int area) { return area % 101 != 1; });
}

template <class Container>
void expect_model(Container const& shapes, std::vector<int> const& model) {
  EXPECT_EQ(total_area(shapes), std::accumulate(model.begin(), model.end(), std::int64_t{0}));
  EXPECT_EQ(areas(shapes), model);
  EXPECT_EQ(Counted::live(), std::ssize(model));
}

// The areas stay ascending, so one model serves vectors and pools.
template <class Container>
void run_passes(ph::heap& heap, appender append, std::size_t count) {
  Container shapes(heap);
  append(shapes, count, 0);
  grow_all(shapes, 1);
  auto model = sequence(count, 1);
  expect_model(shapes, model);

  erase_multiples(shapes, 3);
  std::erase_if(model, [](int area) { return area % 3 == 0; });
  expect_model(shapes, model);

  thin_out(shapes, model);
  expect_model(shapes, model);

  int const next = static_cast<int>(count) + 1;
  append(shapes, count / 4, next);
  for (int const area : sequence(count / 4, next)) model.push_back(area);
  expect_model(shapes, model);

  erase_multiples(shapes, 1);
  expect_model(shapes, {});
}

// Sizes on both sides of a warp, of a page, and of the 64 pages that one bitmap word describes.
template <class T>
void sweep_sizes(ph::heap_options const& options = {}) {
  std::size_t const page = 64 * kib / sizeof(T);
  ph::heap heap(options);
  for (std::size_t const count :
       std::vector<std::size_t>{0, 1, 31, 32, 33, page - 1, page, page + 1, 67 * page}) {
    SCOPED_TRACE(count);
    run_passes<shape_vector>(heap, append_objects<T>, count);
    run_passes<shape_pool>(heap, append_objects<T>, count);
  }
  heap.verify();
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

DEVICE_TEST(PassSizes, SmallestSlots) { sweep_sizes<Padded<16>>(); }
DEVICE_TEST(PassSizes, SlotsThatDoNotDivideAPage) { sweep_sizes<Padded<24>>(); }
DEVICE_TEST(PassSizes, FewSlotsInAPage) { sweep_sizes<Padded<5000>>(); }
DEVICE_TEST(PassSizes, LargestObjects) { sweep_sizes<Padded<63 * kib>>(); }
DEVICE_TEST(PassSizes, OverAligned) { sweep_sizes<Padded<512, 256>>(); }
DEVICE_TEST(PassSizes, SecondBase) { sweep_sizes<SecondBase>(); }
DEVICE_TEST(PassSizes, VirtualBase) { sweep_sizes<VirtualBase>(); }
DEVICE_TEST(PassSizes, CheckedHeap) { sweep_sizes<Padded<512, 256>>({.checked = true}); }

// Two each of Square, Tile, Strip and VirtualBase, with the areas 1, 4, 9, 16, 5, 6, 7 and 8.
void append_four_types(shape_container& shapes) {
  append_objects<Square>(shapes, 2, 1);
  append_objects<Tile>(shapes, 2, 3);
  append_objects<Strip>(shapes, 2, 5);
  append_objects<VirtualBase>(shapes, 2, 7);
}

DEVICE_TEST(TypedPass, ForEachGivesOnlyTheListedExactTypesAsThemselves) {
  shape_vector shapes;
  append_four_types(shapes);
  ph::for_each<Square, VirtualBase>(shapes, [] POLYHEAP_DEVICE(auto& s) {
    if constexpr (cuda::std::is_same_v<decltype(s), Square&>) {
      s.side = 10;
    } else {
      s.value = -static_cast<int>(s.label());
    }
  });
  EXPECT_EQ(areas(shapes), (std::vector{100, 100, 9, 16, 5, 6, -7, -7}));
}

DEVICE_TEST(TypedPass, EraseIfSparesTheOtherTypes) {
  shape_vector shapes;
  append_four_types(shapes);
  ph::erase_if<Tile, VirtualBase>(shapes,
                                  [] POLYHEAP_DEVICE(Shape const& s) { return s.area() % 2 == 1; });
  EXPECT_EQ(areas(shapes), (std::vector{1, 4, 16, 5, 6, 8}));
}

DEVICE_TEST(TypedPass, TransformReduceOfAnAbsentTypeGivesTheInitialValue) {
  shape_pool shapes;
  append_four_types(shapes);
  auto const area = [] POLYHEAP_DEVICE(Shape const& s) { return s.area(); };
  EXPECT_EQ(ph::transform_reduce<Strip>(shapes, 100, cuda::std::plus<>{}, area), 111);
  EXPECT_EQ(ph::transform_reduce<Rect>(shapes, 100, cuda::std::plus<>{}, area), 100);
}

// Wider than a register, and without a default constructor.
struct Extremes {
  std::int64_t least;
  std::int64_t most;

  POLYHEAP_FN Extremes(std::int64_t low, std::int64_t high) : least(low), most(high) {}
};

DEVICE_TEST(Pass, TransformReduceNeedsNoIdentityElement) {
  shape_pool shapes;
  append_sequence(shapes, 10'000, 5);
  auto const found = ph::transform_reduce(
      shapes, Extremes(50, 50),
      [] POLYHEAP_DEVICE(Extremes a, Extremes b) {
        return Extremes(cuda::minimum{}(a.least, b.least), cuda::maximum{}(a.most, b.most));
      },
      [] POLYHEAP_DEVICE(Shape const& s) { return Extremes(s.area(), s.area()); });
  EXPECT_EQ(found.least, 5);
  EXPECT_EQ(found.most, 10'004);
}

DEVICE_TEST(Pass, EraseIfDestroysNothingBeforeItHasSeenEverything) {
  shape_vector shapes;
  append_sequence(shapes, 10'000);
  auto const ref = shapes.ref();
  ph::erase_if(shapes, [=] POLYHEAP_DEVICE(Shape const& s) {
    int const mirror = 9999 - s.area();
    return ref[static_cast<std::size_t>(mirror)]->area() == mirror;
  });
  EXPECT_TRUE(shapes.empty());
}

struct Point {
  int x;
};

DEVICE_TEST(Pass, ElementsNeedNoVirtualFunctionAndMayBeTiny) {
  ph::object_pool<Point> points;
  points.append<Point>(10'000,
                       [] POLYHEAP_DEVICE(std::size_t i) { return Point{static_cast<int>(i)}; });
  ph::erase_if(points, [] POLYHEAP_DEVICE(Point p) { return p.x >= 100; });
  EXPECT_EQ(
      ph::transform_reduce(points, 0, cuda::std::plus<>{}, [] POLYHEAP_FN(Point p) { return p.x; }),
      4950);
}

}  // namespace
}  // namespace test
