// The ordered container, from the host and from kernels.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/test.hpp"

#include <algorithm>
#include <random>

namespace test {
namespace {

static_assert(!std::is_copy_constructible_v<shape_vector>);
static_assert(std::is_nothrow_move_constructible_v<shape_vector>);
static_assert(std::is_trivially_copyable_v<ph::vector_ref<Shape>>);

// Returns how many of the calls succeeded.
std::int64_t emplace_back_in_kernel(ph::vector_ref<Shape> shapes, std::size_t count, int first) {
  counter const successes;
  auto const succeeded = successes.ref();
  ph::launch(count, [=] POLYHEAP_DEVICE(std::size_t i) {
    if (shapes.emplace_back<Strip>(first + static_cast<int>(i)) != nullptr) succeeded.add();
  });
  return successes.value();
}

std::vector<int> areas_in_kernel(ph::vector_ref<Shape> shapes) {
  auto const size = evaluate<std::size_t>([=] POLYHEAP_DEVICE() { return shapes.size(); });
  return tabulate<int>(size, [=] POLYHEAP_DEVICE(std::size_t i) { return shapes[i]->area(); });
}

DEVICE_TEST(ObjectVector, StartsEmpty) {
  shape_vector shapes;
  EXPECT_TRUE(shapes.empty());
  EXPECT_TRUE(shapes.begin() == shapes.end());
  EXPECT_EQ(shapes.count<Square>(), 0U);
  EXPECT_TRUE(shapes.of<Square>().empty());
  shapes.erase(shapes.begin(), shapes.end());
  shapes.clear();
  EXPECT_TRUE(areas_in_kernel(shapes.ref()).empty());
}

DEVICE_TEST(ObjectVector, EmplaceBackReturnsTheHandleThatIndexingFinds) {
  shape_vector shapes;
  std::vector const handles{shapes.emplace_back<Square>(3), shapes.emplace_back<SecondBase>(4),
                            shapes.emplace_back<VirtualBase>(5),
                            shapes.emplace_back<VirtualBase>(6)};
  for (std::size_t i = 0; i < handles.size(); ++i) EXPECT_EQ(shapes[i].get(), handles[i].get());
  EXPECT_EQ(areas(shapes), (std::vector{9, 4, 5, 6}));
  EXPECT_TRUE(throws<ph::usage_error>([&] { return shapes[4]; }, "4"));
}

DEVICE_TEST(ObjectVector, ObjectsAndRefsSurviveGrowthAndMoves) {
  ph::heap heap{{.initial_bytes = mib}};
  shape_vector shapes(heap);
  auto const first = shapes.emplace_back<Strip>(0);
  auto const ref = shapes.ref();
  append_sequence(shapes, 199'999, 1);
  shape_vector const moved(std::move(shapes));
  EXPECT_EQ(moved[0].get(), first.get());
  EXPECT_EQ(areas_in_kernel(ref), sequence(200'000));
}

DEVICE_TEST(ObjectVector, ReserveKeepsIteratorsValid) {
  shape_vector shapes;
  shapes.reserve(1000);
  EXPECT_GE(shapes.capacity(), 1000U);
  auto const first = shapes.begin();
  append_sequence(shapes, 999);
  shapes.emplace_back<Strip>(999);
  shapes.reserve(1);
  EXPECT_TRUE(first == shapes.begin());
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { shapes.reserve(~std::size_t{0}); }));
  EXPECT_EQ(areas(shapes), sequence(1000));
}

DEVICE_TEST(ObjectVector, CountAndOfMatchExactTypesInTheVectorsOrder) {
  shape_vector shapes;
  shapes.emplace_back<Square>(3);
  shapes.emplace_back<Tile>(1);
  shapes.emplace_back<VirtualBase>(8);
  append_sequence(shapes, 6);
  shapes.emplace_back<Square>(2);
  EXPECT_EQ(shapes.count<Square>(), 2U);
  EXPECT_EQ(shapes.count<Tile>(), 1U);
  EXPECT_EQ(shapes.count<SecondBase>(), 0U);
  EXPECT_EQ(areas(shapes.of<Square>()), (std::vector{9, 4}));
  EXPECT_EQ(areas(shapes.of<Rect>()), (std::vector{1, 3, 5}));
  EXPECT_EQ(areas(shapes.of<VirtualBase>()), (std::vector{8}));
}

DEVICE_TEST(ObjectVector, EraseReturnsThePositionAfterTheGap) {
  shape_vector shapes;
  append_sequence(shapes, 8);
  auto const next = shapes.erase(shapes.begin() + 2, shapes.begin() + 5);
  EXPECT_EQ(areas(next, shapes.end()), (std::vector{5, 6, 7}));
  shapes.erase(shapes.begin());
  EXPECT_EQ(areas(shapes), (std::vector{1, 5, 6, 7}));
  EXPECT_EQ(Counted::destroyed(), 4);
}

DEVICE_TEST(ObjectVector, EraseRefusesARangeThatIsNotItsOwn) {
  shape_vector shapes;
  shape_vector others;
  append_sequence(shapes, 4);
  append_sequence(others, 4);
  EXPECT_TRUE(throws<ph::usage_error>([&] { shapes.erase(shapes.end(), shapes.begin()); }));
  EXPECT_TRUE(throws<ph::usage_error>([&] { shapes.erase(shapes.end()); }));
  EXPECT_TRUE(throws<ph::usage_error>([&] { shapes.erase(others.begin(), others.end()); }));
  EXPECT_EQ(areas(shapes), sequence(4));
}

DEVICE_TEST(ObjectVector, KernelsAddAfterTheEnd) {
  shape_vector shapes;
  append_sequence(shapes, 10);
  shapes.reserve(20'010);
  EXPECT_EQ(emplace_back_in_kernel(shapes.ref(), 20'000, 10), 20'000);
  shapes.emplace_back<Strip>(20'010);

  auto found = areas(shapes);
  ASSERT_EQ(found.size(), 20'011U);
  std::sort(found.begin() + 10, found.end() - 1);
  EXPECT_EQ(found, sequence(20'011));
}

DEVICE_TEST(ObjectVector, KernelsCannotAddPastTheCapacity) {
  ph::heap heap;
  shape_vector shapes(heap);
  shapes.reserve(100);
  std::size_t const capacity = shapes.capacity();
  EXPECT_EQ(emplace_back_in_kernel(shapes.ref(), capacity + 1000, 0),
            static_cast<std::int64_t>(capacity));
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { return shapes.size(); }, "Strip", "reserve"));

  auto found = areas(shapes);
  std::sort(found.begin(), found.end());
  EXPECT_TRUE(std::adjacent_find(found.begin(), found.end()) == found.end());
  EXPECT_EQ(found.size(), capacity);
  EXPECT_EQ(heap.stats().live_objects, capacity);
}

DEVICE_TEST(ObjectVector, APassDoesNotVisitWhatItAdds) {
  shape_vector shapes;
  append_sequence(shapes, 1000);
  shapes.reserve(4000);
  auto const ref = shapes.ref();
  ph::for_each(shapes,
               [=] POLYHEAP_DEVICE(Shape const& s) { ref.emplace_back<Strip>(s.area() + 1000); });
  EXPECT_EQ(shapes.size(), 2000U);
  EXPECT_EQ(total_area(shapes), 2000 * 1999 / 2);
}

DEVICE_TEST(ObjectVector, ElementsCannotBeRetired) {
  ph::heap heap;
  shape_vector shapes(heap);
  auto const element = shapes.emplace_back<Strip>(0);
  EXPECT_FALSE(evaluate<bool>([=] POLYHEAP_DEVICE() { return ph::retire(element); }));
  EXPECT_TRUE(throws<ph::invalid_free>([&] { shapes.synchronize(); }, "Strip", "vector"));
  EXPECT_EQ(areas(shapes), sequence(1));
}

// Makes each call on an object_vector and on a std::vector of areas.
class mirrored_vector {
public:
  mirrored_vector(ph::heap& heap, unsigned seed) : shapes_(heap), random_(seed) {}

  void make_random_call() {
    int const first = up_to(1000);
    auto const count = static_cast<std::size_t>(up_to(1 << up_to(13)));
    switch (up_to(7)) {
      case 0:
        shapes_.emplace_back<SecondBase>(first);
        return extend_model(1, first);
      case 1:
        append_sequence(shapes_, count, first);
        return extend_model(count, first);
      case 2: {
        ph::batch const scope;
        for (int const area : sequence(count, first)) shapes_.emplace_back<VirtualBase>(area);
        return extend_model(count, first);
      }
      case 3:
        shapes_.reserve(model_.size() + 1 + count);
        emplace_back_in_kernel(shapes_.ref(), 1, first);
        return extend_model(1, first);
      case 4:
        return erase_range();
      case 5:
        erase_multiples(shapes_, 2 + first % 5);
        std::erase_if(model_, [&](int area) { return area % (2 + first % 5) == 0; });
        return;
      case 6: {
        shape_vector moved(std::move(shapes_));
        shapes_ = std::move(moved);
        return;
      }
      default:
        if (first % 4 != 0) return;
        shapes_.clear();
        return model_.clear();
    }
  }

  void assert_equal() const {
    ASSERT_EQ(areas(shapes_), model_);
    ASSERT_EQ(Counted::live(), std::ssize(model_));
  }

private:
  int up_to(int most) { return std::uniform_int_distribution(0, most)(random_); }

  void extend_model(std::size_t count, int first) {
    for (int const area : sequence(count, first)) model_.push_back(area);
  }

  void erase_range() {
    int const last = up_to(static_cast<int>(model_.size()));
    int const first = up_to(last);
    shapes_.erase(shapes_.begin() + first, shapes_.begin() + last);
    model_.erase(model_.begin() + first, model_.begin() + last);
  }

  shape_vector shapes_;
  std::vector<int> model_;
  std::mt19937 random_;
};

DEVICE_TEST(ObjectVector, RandomCallsMatchAStdVector) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    ph::heap heap{{.initial_bytes = mib, .checked = seed % 2 == 1}};
    mirrored_vector both(heap, seed);
    for (int call = 0; call < 150; ++call) {
      both.make_random_call();
      // Comparing synchronises, so leave some calls to follow each other without it.
      if (call % 3 != 2) continue;
      ASSERT_NO_FATAL_FAILURE(both.assert_equal()) << "seed " << seed << ", call " << call;
    }
    heap.verify();
  }
}

}  // namespace
}  // namespace test
