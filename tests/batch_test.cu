// Host emplaces that are queued.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/test.hpp"

namespace test {
namespace {

// Its constructor reads another shape, and makes its own area one more.
struct Follower : Padded<16> {
  POLYHEAP_FN explicit Follower(ph::handle<Shape> leader) : Padded(leader->area() + 1) {}
};

// The device numbers its launches, whoever starts them.
std::uint64_t launch_number() {
  return evaluate<std::uint64_t>([] POLYHEAP_DEVICE() { return ph::detail::launch_id(); });
}

DEVICE_TEST(Batch, KeepsTheOrderOfManyCallsInFewLaunches) {
  constexpr int count = 100'000;
  ph::heap heap;
  shape_vector shapes(heap);
  std::uint64_t const first_launch = launch_number();
  {
    ph::batch const scope;
    ph::handle<Shape> last;
    for (int i = 0; i < count; ++i) {
      last = i % 50 < 47 ? shapes.emplace_back<Strip>(i) : shapes.emplace_back<Follower>(last);
    }
  }
  std::uint64_t const launches = launch_number() - first_launch - 1;
  EXPECT_GE(launches, 1U);
  EXPECT_LE(launches, 50U);
  EXPECT_EQ(areas(shapes), sequence(count));
}

DEVICE_TEST(Batch, BuildsNothingUntilItIsFlushed) {
  shape_vector shapes;
  ph::batch const scope(shapes);
  auto const square = shapes.emplace_back<Square>(3);
  EXPECT_EQ(Counted::constructed(), 0);
  scope.flush();
  EXPECT_EQ(Counted::constructed(), 1);
  EXPECT_EQ(area_of(square), 9);
}

DEVICE_TEST(Batch, RunsBeforeEachCallThatNeedsItsObjects) {
  shape_vector shapes;
  ph::batch const scope;
  shapes.emplace_back<Strip>(0);
  EXPECT_EQ(shapes.size(), 1U);
  EXPECT_EQ(area_of(shapes.emplace_back<Strip>(1)), 1);
  shapes.emplace_back<Strip>(2);
  EXPECT_EQ(total_area(shapes), 3);
  shapes.emplace_back<Strip>(3);
  append_sequence(shapes, 2, 4);
  shapes.emplace_back<Strip>(6);
  EXPECT_EQ(areas(shapes), sequence(7));
  shapes.emplace_back<Strip>(7);
  shapes.clear();
  EXPECT_TRUE(shapes.empty());
  EXPECT_EQ(Counted::destroyed(), 8);
}

DEVICE_TEST(Batch, CoversSeveralContainersAndNests) {
  ph::heap heap;
  ph::stream const stream;
  shape_vector odd(heap, stream);
  shape_pool even;
  {
    ph::batch const outer;
    auto last = even.emplace<Strip>(0);
    for (int i = 0; i < 2; ++i) {
      ph::batch const inner;
      last = even.emplace<Follower>(odd.emplace_back<Follower>(last));
    }
    odd.emplace_back<Follower>(last);
  }
  EXPECT_EQ(areas(odd), (std::vector{1, 3, 5}));
  EXPECT_EQ(areas(even), (std::vector{0, 2, 4}));
}

DEVICE_TEST(Batch, ReturnsHandlesToAVirtualBase) {
  shape_vector shapes;
  {
    ph::batch const scope;
    for (int i = 0; i < 10; i += 2)
      shapes.emplace_back<Follower>(shapes.emplace_back<VirtualBase>(i));
  }
  EXPECT_EQ(areas(shapes), sequence(10));
}

DEVICE_TEST(Batch, MayOutliveAContainer) {
  ph::batch const scope;
  {
    shape_vector shapes;
    shapes.emplace_back<Strip>(1);
  }
  scope.flush();
  EXPECT_EQ(Counted::live(), 0);
}

DEVICE_TEST(Batch, ThrowsAtTheCallThatFindsNoRoomAndKeepsTheEarlierOnes) {
  ph::heap heap{{.max_bytes = 2 * mib}};
  shape_vector shapes(heap);
  int queued = 0;
  auto const overfill = [&] {
    ph::batch const scope;
    for (; queued < 1000; ++queued) shapes.emplace_back<Padded<4 * kib>>(queued);
  };
  EXPECT_TRUE(throws<ph::out_of_memory>(overfill, "Padded", "max_bytes"));
  EXPECT_GT(queued, 256);
  EXPECT_EQ(areas(shapes), sequence(static_cast<std::size_t>(queued)));
}

}  // namespace
}  // namespace test
