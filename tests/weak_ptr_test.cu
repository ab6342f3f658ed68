// weak_ptr through each kind of death, and through the reuse of slots and pages.
#include "support/shapes.hpp"
#include "support/test.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <type_traits>
#include <vector>

namespace test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Weak = ph::weak_ptr<Shape>;
static_assert(std::is_trivially_copyable_v<Weak>);

constexpr int expired = -1;

Weak watch(ph::handle<Shape> shape) {
  return evaluate<Weak>([shape] POLYHEAP_DEVICE() { return Weak(shape); });
}

POLYHEAP_DEVICE int area_through(Weak weak) {
  return weak.expired() ? expired : weak.get()->area();
}

int area_of(Weak weak) {
  return evaluate<int>([weak] POLYHEAP_DEVICE() { return area_through(weak); });
}

// Strips of the lengths 0 to count - 1, each with a weak pointer.
class Watched {
public:
  explicit Watched(std::size_t count) : count_(count), weak_(count), addresses_(count) {}

  void build(ph::object_pool<Shape>& pool) const {
    pool.reserve<Strip>(count_);
    ph::pool_ref<Shape> const ref = pool.ref();
    Weak* const weak = weak_.data();
    Shape** const addresses = addresses_.data();
    ph::launch(count_, [ref, weak, addresses] POLYHEAP_DEVICE(std::size_t i) {
      addresses[i] = ref.create<Strip>(static_cast<int>(i));
      weak[i] = addresses[i];
    });
  }

  [[nodiscard]] std::vector<int> areas() const {
    Weak const* const weak = weak_.data();
    return tabulate<int>(count_,
                         [weak] POLYHEAP_DEVICE(std::size_t i) { return area_through(weak[i]); });
  }

  [[nodiscard]] bool shares_an_address_with(Watched const& other) const {
    std::vector<Shape*> mine = addresses_.to_host();
    std::ranges::sort(mine);
    return std::ranges::any_of(other.addresses_.to_host(), [&](Shape* address) {
      return std::ranges::binary_search(mine, address);
    });
  }

private:
  std::size_t count_;
  device_array<Weak> weak_;
  device_array<Shape*> addresses_;
};

Watched watched_strips(ph::object_pool<Shape>& pool, std::size_t count) {
  Watched strips(count);
  strips.build(pool);
  return strips;
}

DEVICE_TEST(WeakPtr, IsNullOnceItsObjectIsDestroyed) {
  ph::object_pool<Shape> pool;
  Weak const doomed = watch(pool.emplace<Square>(2));
  Weak const neighbour = watch(pool.emplace<Square>(3));
  EXPECT_EQ(area_of(doomed), 4);
  ph::launch(1, [doomed] POLYHEAP_DEVICE(std::size_t) { ph::destroy(doomed.get()); });
  EXPECT_EQ(area_of(doomed), expired);
  EXPECT_EQ(area_of(neighbour), 9);
}

DEVICE_TEST(WeakPtr, RetiringOutsideAPassEndsItAtOnce) {
  ph::object_pool<Shape> pool;
  Weak const weak = watch(pool.emplace<Square>(2));
  ph::launch(1, [weak] POLYHEAP_DEVICE(std::size_t) { ph::retire(weak.get()); });
  EXPECT_EQ(area_of(weak), expired);
  EXPECT_EQ(Counted::live(), 1);
}

DEVICE_TEST(WeakPtr, RetiringInAPassEndsItWithThePass) {
  ph::object_pool<Shape> pool;
  Weak const weak = watch(pool.emplace<Square>(2));
  counter const during;
  counter_ref const area = during.ref();
  ph::for_each(pool, [weak, area] POLYHEAP_DEVICE(Shape & shape) {
    ph::retire(&shape);
    area.add(area_through(weak));
  });
  EXPECT_EQ(during.value(), 4);
  EXPECT_EQ(area_of(weak), expired);
}

DEVICE_TEST(WeakPtr, StaysNullWhenItsSlotAndThenItsPageAreReused) {
  constexpr int count = 30'000;
  ph::heap heap;
  ph::object_pool<Shape> pool(heap);
  Watched const first = watched_strips(pool, count);
  ph::erase_if(pool, [] POLYHEAP_DEVICE(Shape & shape) { return shape.area() % 2 == 1; });
  Watched const in_old_slots = watched_strips(pool, count);
  ASSERT_TRUE(in_old_slots.shares_an_address_with(first));
  std::vector<int> const survivors = first.areas();
  std::vector<int> const successors = in_old_slots.areas();
  for (int i = 0; i < count; ++i) {
    ASSERT_EQ(survivors[i], i % 2 == 1 ? expired : i);
    ASSERT_EQ(successors[i], i);
  }

  pool.clear();
  EXPECT_THAT(first.areas(), Each(expired));
  Watched const in_old_pages = watched_strips(pool, count);
  ASSERT_TRUE(in_old_pages.shares_an_address_with(first));
  EXPECT_EQ(in_old_pages.areas(), successors);
  EXPECT_THAT(first.areas(), Each(expired));
  EXPECT_THAT(in_old_slots.areas(), Each(expired));
  heap.verify();
}

DEVICE_TEST(WeakPtr, OutlivesItsPoolAndItsPagesMemory) {
  ph::heap heap{{.initial_bytes = mib}};
  ph::object_pool<Shape> pool(heap);
  Watched const strips = watched_strips(pool, 500'000);
  pool = ph::object_pool<Shape>(heap);
  heap.trim();
  EXPECT_THAT(strips.areas(), Each(expired));
}

DEVICE_TEST(WeakPtr, ManyThreadsMakeTheFirstAtOnceInATightHeap) {
  ph::heap heap{{.max_bytes = 2 * mib}};
  ph::object_pool<Shape> pool(heap);
  ph::handle<Shape> const square = pool.emplace<Square>(3);
  auto const all =
      tabulate<Weak>(100'000, [square] POLYHEAP_DEVICE(std::size_t) { return Weak(square); });
  heap.synchronize();
  EXPECT_EQ(std::ranges::count(all, all.front()), all.size());
  EXPECT_EQ(area_of(all.front()), 9);
}

struct SelfAware : Square {
  Weak self{this};
  using Square::Square;
};

DEVICE_TEST(WeakPtr, AConstructorMayNameItsOwnObject) {
  ph::object_pool<Shape> pool;
  pool.append<SelfAware>(5000, [] POLYHEAP_DEVICE(std::size_t) { return SelfAware(1); });
  pool.emplace<SelfAware>(1);
  counter const right;
  counter_ref const count = right.ref();
  ph::for_each<SelfAware>(pool, [count] POLYHEAP_DEVICE(SelfAware & object) {
    count.add(object.self.get() == &object ? 1 : 0);
  });
  EXPECT_EQ(right.value(), 5001);
}

struct Tag {
  int number = 7;
};

struct TaggedSquare : Square, virtual Tag {
  using Square::Square;
};

DEVICE_TEST(WeakPtr, ConvertsToAnyBase) {
  ph::object_pool<Shape> pool;
  pool.reserve<TaggedSquare>(1);
  ph::pool_ref<Shape> const ref = pool.ref();
  device_array<int> const seen(4);
  int* const results = seen.data();
  ph::launch(1, [ref, results] POLYHEAP_DEVICE(std::size_t) {
    ph::weak_ptr<TaggedSquare> const derived = ref.create<TaggedSquare>(3);
    ph::weak_ptr<Tag const> const tag = derived;
    results[0] = area_through(derived);
    results[1] = tag.get()->number;
    ph::destroy(derived.get());
    results[2] = area_through(derived);
    results[3] = tag.expired() && ph::weak_ptr<Tag>(derived) == nullptr ? expired : 0;
  });
  EXPECT_THAT(seen.to_host(), ElementsAre(9, 7, expired, expired));
}

DEVICE_TEST(WeakPtr, TheHostComparesAndResetsIt) {
  ph::object_pool<Shape> pool;
  ph::handle<Shape> const square = pool.emplace<Square>(1);
  Weak weak = watch(square);
  EXPECT_TRUE(weak == watch(square));
  EXPECT_TRUE(weak != watch(pool.emplace<Square>(1)));
  weak.reset();
  EXPECT_TRUE(weak == watch(nullptr));
}

DEVICE_TEST(WeakPtr, AnObjectOutsideAPoolIsAUsageError) {
  ph::object_vector<Shape> vector;
  auto const single = ph::make_device_object<Square>(1);
  for (ph::handle<Shape> const shape :
       {vector.emplace_back<Square>(1), ph::handle<Shape>(single.get())}) {
    EXPECT_TRUE(watch(shape) == nullptr);
    EXPECT_TRUE(throws<ph::usage_error>([&] { vector.synchronize(); }, "weak_ptr", "Square"));
  }
}

}  // namespace
}  // namespace test
