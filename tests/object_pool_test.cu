// The unordered container: births and deaths in kernels.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/test.hpp"

namespace test {
namespace {

static_assert(!std::is_copy_constructible_v<shape_pool>);
static_assert(std::is_nothrow_move_constructible_v<shape_pool>);
static_assert(std::is_trivially_copyable_v<ph::pool_ref<Shape>>);

// Returns how many births failed.
std::int64_t create_in_kernel(shape_pool& shapes, std::size_t count, int first = 0) {
  counter const failures;
  auto const failed = failures.ref();
  auto const pool = shapes.ref();
  ph::launch(count, [=] POLYHEAP_DEVICE(std::size_t i) {
    if (pool.create<Strip>(first + static_cast<int>(i)) == nullptr) failed.add();
  });
  return failures.value();
}

// One pass, in which each object makes `children` more. Returns how many births succeeded.
std::int64_t breed(shape_pool& shapes, int children) {
  counter const births;
  auto const born = births.ref();
  auto const pool = shapes.ref();
  ph::for_each(shapes, [=] POLYHEAP_DEVICE(Shape const&) {
    int successes = 0;
    for (int child = 0; child < children; ++child)
      successes += pool.create<Strip>(1) != nullptr ? 1 : 0;
    born.add(successes);
  });
  return births.value();
}

bool retire_in_kernel(ph::handle<Shape> shape) {
  return evaluate<bool>([=] POLYHEAP_DEVICE() { return ph::retire(shape); });
}

void destroy_in_kernel(ph::handle<Shape> shape) {
  ph::launch(1, [=] POLYHEAP_DEVICE(std::size_t) { ph::destroy(shape); });
}

DEVICE_TEST(ObjectPool, HoldsWhatTheHostAndKernelsAdd) {
  shape_pool shapes;
  EXPECT_TRUE(shapes.objects().empty());
  EXPECT_EQ(area_of(shapes.emplace<VirtualBase>(0)), 0);
  append_sequence(shapes, 4, 1);
  EXPECT_EQ(create_in_kernel(shapes, 5, 5), 0);
  EXPECT_EQ(shapes.size(), 10U);
  EXPECT_EQ(shapes.count<Strip>(), 7U);
  EXPECT_EQ(shapes.of<Rect>().size(), 2U);
  EXPECT_EQ(areas(shapes.of<VirtualBase>()), sequence(1));
  EXPECT_EQ(areas(shapes), sequence(10));
}

DEVICE_TEST(ObjectPool, PoolsOfOneTypeOnOneHeapStayApart) {
  shape_pool first;
  shape_pool second;
  EXPECT_EQ(create_in_kernel(first, 10), 0);
  EXPECT_EQ(create_in_kernel(second, 20, 10), 0);
  first.clear();
  EXPECT_TRUE(first.empty());
  EXPECT_EQ(areas(second), sequence(20, 10));
}

DEVICE_TEST(ObjectPool, ASnapshotIgnoresLaterBirths) {
  shape_pool shapes;
  shapes.emplace<Square>(2);
  auto const before = shapes.objects();
  append_sequence(shapes, 100);
  EXPECT_EQ(areas(before), (std::vector{4}));
  auto const handles = before.ref();
  EXPECT_EQ(evaluate<int>([=] POLYHEAP_DEVICE() { return handles.back()->area(); }), 4);
}

DEVICE_TEST(Births, APassNeverVisitsANewborn) {
  shape_pool shapes;
  append_sequence(shapes, 1000);
  EXPECT_EQ(breed(shapes, 1), 1000);
  EXPECT_EQ(shapes.size(), 2000U);
  EXPECT_EQ(breed(shapes, 1), 2000);
}

DEVICE_TEST(Births, NorOneThatFillsAHoleAheadOfIt) {
  shape_pool shapes;
  EXPECT_EQ(create_in_kernel(shapes, 30'000), 0);
  erase_multiples(shapes, 2);
  EXPECT_EQ(breed(shapes, 1), 15'000);
  EXPECT_EQ(shapes.size(), 30'000U);
}

DEVICE_TEST(Births, NoneFailsAfterReserve) {
  ph::heap heap{{.initial_bytes = mib}};
  shape_pool shapes(heap);
  append_sequence(shapes, 100'000);
  shapes.reserve<Strip>(2'000'000);
  EXPECT_EQ(breed(shapes, 20), 2'000'000);
  EXPECT_EQ(shapes.size(), 2'100'000U);
}

DEVICE_TEST(Births, ReservedRoomIsSafeFromOtherPools) {
  ph::heap heap{{.max_bytes = 4 * mib}};
  shape_pool careful(heap);
  shape_pool greedy(heap);
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { careful.reserve<Strip>(mib); }, "max_bytes"));
  careful.reserve<Strip>(20'000);
  EXPECT_GT(create_in_kernel(greedy, 300'000), 0);
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { greedy.synchronize(); }));
  EXPECT_EQ(create_in_kernel(careful, 20'000), 0);
}

DEVICE_TEST(Births, OneWithoutRoomIsNullAndIsThrownOnce) {
  ph::heap heap{{.max_bytes = 2 * mib}};
  shape_pool shapes(heap);
  std::int64_t const failures = create_in_kernel(shapes, 200'000);
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { return shapes.size(); }, "Strip", "max_bytes"));
  EXPECT_EQ(shapes.size(), static_cast<std::size_t>(200'000 - failures));
  EXPECT_EQ(Counted::constructed(), 200'000 - failures);

  shapes.clear();
  EXPECT_EQ(create_in_kernel(shapes, 1000), 0);
  EXPECT_EQ(areas(shapes), sequence(1000));
}

DEVICE_TEST(Births, ASteadyPopulationStopsMappingMemory) {
  ph::heap heap{{.initial_bytes = mib}};
  shape_pool shapes(heap);
  append_sequence(shapes, 400);
  auto const pool = shapes.ref();
  std::size_t settled_bytes = 0;
  for (int step = 0; step < 10'000; ++step) {
    ph::for_each(shapes, [=] POLYHEAP_DEVICE(Shape & s) {
      int const area = s.area();
      if ((area + step) % 7 != 0 || !ph::retire(&s)) return;
      if (step / 100 % 2 == 0) {
        pool.create<Strip>(area);
      } else {
        pool.create<Padded<256>>(area);
      }
    });
    if (step == 1000) settled_bytes = heap.stats().mapped_bytes;
  }
  EXPECT_LE(heap.stats().mapped_bytes, settled_bytes);
  EXPECT_EQ(areas(shapes), sequence(400));
}

DEVICE_TEST(Deaths, OneOfManyRetiresWinsAndTheObjectOutlivesThePass) {
  shape_pool shapes;
  append_sequence(shapes, 1024);
  counter const logged_wins;
  counter const logged_areas;
  auto const wins = logged_wins.ref();
  auto const seen = logged_areas.ref();
  auto const victim = shapes.emplace<Square>(3);
  ph::for_each<Strip, Rect>(shapes, [=] POLYHEAP_DEVICE(Shape const&) {
    if (ph::retire(victim)) wins.add();
    seen.add(victim->area());
  });
  EXPECT_EQ(logged_wins.value(), 1);
  EXPECT_EQ(logged_areas.value(), 1024 * 9);
  EXPECT_EQ(Counted::destroyed(), 1);
  EXPECT_EQ(areas(shapes), sequence(1024));
}

// Reports how many visits there had been when it died.
struct Witness : Padded<16> {
  counter_ref visits;
  counter_ref visits_at_death;

  POLYHEAP_FN Witness(counter_ref so_far, counter_ref report)
      : Padded(0), visits(so_far), visits_at_death(report) {}
  POLYHEAP_FN ~Witness() override { visits_at_death.add(visits.add(0)); }
};

DEVICE_TEST(Deaths, APassVisitsWhatItRetiresAndDestroysItLast) {
  counter const visits;
  counter const visits_at_death;
  shape_pool shapes;
  append_sequence(shapes, 9999);
  auto const witness = shapes.emplace<Witness>(visits.ref(), visits_at_death.ref());
  auto const visited = visits.ref();
  ph::for_each(shapes, [=] POLYHEAP_DEVICE(Shape const&) {
    ph::retire(witness);
    visited.add();
  });
  EXPECT_EQ(visits_at_death.value(), 10'000);
}

DEVICE_TEST(Deaths, ARetiredObjectIsHiddenAtOnceAndDestroyedByCollect) {
  shape_pool shapes;
  append_sequence(shapes, 3);
  auto const square = shapes.emplace<Square>(3);
  EXPECT_TRUE(retire_in_kernel(square));
  EXPECT_FALSE(retire_in_kernel(square));
  EXPECT_EQ(shapes.size(), 3U);
  EXPECT_EQ(shapes.count<Square>(), 0U);
  EXPECT_EQ(areas(shapes), sequence(3));
  EXPECT_EQ(area_of(square), 9);
  EXPECT_EQ(Counted::destroyed(), 0);
  shapes.collect();
  EXPECT_EQ(Counted::destroyed(), 1);
}

DEVICE_TEST(Deaths, TheNextPassOrClearDestroysARetiredObject) {
  shape_pool shapes;
  append_sequence(shapes, 3);
  EXPECT_TRUE(retire_in_kernel(shapes.emplace<VirtualBase>(100)));
  EXPECT_EQ(total_area(shapes), 3);
  EXPECT_EQ(Counted::destroyed(), 1);
  EXPECT_TRUE(retire_in_kernel(shapes.emplace<VirtualBase>(100)));
  shapes.clear();
  EXPECT_EQ(Counted::destroyed(), 5);
}

DEVICE_TEST(Deaths, ANewbornMayDieInThePassOfItsBirth) {
  shape_pool shapes;
  append_sequence(shapes, 1000);
  auto const pool = shapes.ref();
  ph::for_each(shapes, [=] POLYHEAP_DEVICE(Shape const&) {
    ph::retire(pool.create<Strip>(-1));
    ph::destroy(pool.create<Strip>(-2));
  });
  EXPECT_EQ(Counted::destroyed(), 2000);
  EXPECT_EQ(areas(shapes), sequence(1000));
}

DEVICE_TEST(Deaths, DestroyIsImmediateAndOnlyWorksOnce) {
  ph::heap heap;
  shape_pool shapes(heap);
  shapes.emplace<Square>(0);
  auto const square = shapes.emplace<Square>(3);
  destroy_in_kernel(square);
  EXPECT_EQ(Counted::destroyed(), 1);

  destroy_in_kernel(square);
  EXPECT_TRUE(throws<ph::invalid_free>([&] { shapes.synchronize(); }));
  EXPECT_FALSE(retire_in_kernel(square));
  EXPECT_TRUE(throws<ph::invalid_free>([&] { shapes.synchronize(); }));
  EXPECT_EQ(areas(shapes), sequence(1));
}

DEVICE_TEST(Deaths, OnlyAPoolsObjectCanBeRetired) {
  ph::heap heap;
  auto const square = ph::make_device_object<Square>(heap, 3);
  EXPECT_FALSE(retire_in_kernel(nullptr));
  heap.synchronize();
  EXPECT_FALSE(retire_in_kernel(square.get()));
  EXPECT_TRUE(throws<ph::invalid_free>([&] { heap.synchronize(); }, "Square", "pool"));
  EXPECT_EQ(area_of(square.get()), 9);
}

// Owns an object of its own pool.
struct Parent : Padded<16> {
  Shape* child;

  POLYHEAP_FN Parent(ph::pool_ref<Shape> pool, int area)
      : Padded(area), child(pool.create<Strip>(area + 1)) {}
  POLYHEAP_FN ~Parent() override { ph::destroy(child); }
};

DEVICE_TEST(Deaths, ConstructorsAndDestructorsMayAddAndRemoveSiblings) {
  ph::heap heap;
  shape_pool shapes(heap);
  auto const pool = shapes.ref();
  shapes.append<Parent>(
      1000, [=] POLYHEAP_DEVICE(std::size_t i) { return Parent(pool, 2 * static_cast<int>(i)); });
  EXPECT_EQ(areas(shapes), sequence(2000));
  ph::erase_if<Parent>(shapes,
                       [] POLYHEAP_DEVICE(Parent const& parent) { return parent.area() >= 1000; });
  EXPECT_EQ(areas(shapes), sequence(1000));
  shapes.clear();
  shapes.synchronize();
  EXPECT_EQ(Counted::destroyed(), 2000);
}

}  // namespace
}  // namespace test
