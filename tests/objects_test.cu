// Single objects: device_object, handle, the casts and heap_allocated.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/test.hpp"

#include <cuda/std/array>

namespace test {
namespace {

static_assert(!std::is_copy_constructible_v<ph::device_object<Shape>>);
static_assert(std::is_trivially_copyable_v<ph::handle<Shape>>);
static_assert(sizeof(ph::handle<Shape>) == sizeof(void*));
static_assert(!std::is_convertible_v<ph::handle<Shape>, ph::handle<Square>>);

DEVICE_TEST(DeviceObject, TakesAHeapAStreamOrBoth) {
  ph::heap heap;
  ph::stream const stream;
  auto const on_heap = ph::make_device_object<Rect>(heap, 1, 2);
  auto const on_stream = ph::make_device_object<Rect>(stream, 3, 4);
  auto const on_both = ph::make_device_object<Rect>(heap, stream, 5, 6);
  EXPECT_EQ(heap.stats().live_objects, 2U);
  EXPECT_EQ(on_heap.stream().get(), nullptr);
  EXPECT_EQ(on_stream.stream().get(), stream.get());

  on_both.apply([] POLYHEAP_DEVICE(Rect & rect) { rect.grow(1); });
  EXPECT_EQ(on_both.read<int>([] POLYHEAP_DEVICE(Shape const& s) { return s.area(); }), 42);
}

DEVICE_TEST(DeviceObject, ConvertsToAnyBaseAndDestroysWhatItReplaces) {
  ph::device_object<Shape> shape = ph::make_device_object<SecondBase>(4);
  EXPECT_EQ(area_of(shape.get()), 4);

  auto derived = ph::make_device_object<VirtualBase>(5);
  shape = std::move(derived);
  EXPECT_FALSE(derived);  // NOLINT(bugprone-use-after-move): it is documented to own nothing
  EXPECT_EQ(area_of(shape.get()), 5);
  EXPECT_EQ(Counted::destroyed(), 1);

  shape.reset();
  EXPECT_FALSE(shape.get());
  EXPECT_EQ(Counted::destroyed(), 2);
}

DEVICE_TEST(DeviceObject, KeepsItsHeapAlive) {
  ph::device_object<Shape> shape;
  {
    ph::heap heap;
    shape = ph::make_device_object<Square>(heap, 3);
  }
  EXPECT_EQ(area_of(shape.get()), 9);
}

DEVICE_TEST(DeviceObject, AnEmptyOneRefusesCalls) {
  ph::device_object<Shape> const empty;
  auto const area = [] POLYHEAP_DEVICE(Shape const& s) { return s.area(); };
  EXPECT_TRUE(throws<ph::usage_error>([&] { empty.apply(area); }, "apply()"));
  EXPECT_TRUE(throws<ph::usage_error>([&] { return empty.read<int>(area); }, "read()"));
}

DEVICE_TEST(DeviceObject, ThrowsWhenTheHeapIsFull) {
  ph::heap heap{{.max_bytes = mib}};
  std::vector<ph::device_object<Shape>> shapes;
  auto const add = [&] { shapes.emplace_back(ph::make_device_object<Padded<40 * kib>>(heap, 1)); };
  auto const overfill = [&] {
    while (shapes.size() < 100) add();
  };
  EXPECT_TRUE(throws<ph::out_of_memory>(overfill, "Padded", "max_bytes"));
  ASSERT_FALSE(shapes.empty());
  shapes.pop_back();
  add();
  EXPECT_EQ(heap.stats().live_objects, shapes.size());
}

DEVICE_TEST(Handle, ComparesAndConvertsLikeAPointer) {
  auto const object = ph::make_device_object<SecondBase>(4);
  ph::handle<Shape> const shape = object.get();
  ph::handle<Shape const> const constant = shape;
  EXPECT_EQ(constant.get(), shape.get());
  EXPECT_TRUE(shape != nullptr);
  EXPECT_TRUE(ph::handle<Shape>(ph::handle<SecondBase>()) == nullptr);

  auto const sum = evaluate<int>([=] POLYHEAP_DEVICE() {
    Shape const& converted = constant;
    return converted.area() + (*shape).area() + shape->area();
  });
  EXPECT_EQ(sum, 12);
}

#if POLYHEAP_CUDA
DEVICE_TEST(Handle, DereferencingOnTheHostThrows) {
  shape_vector shapes;
  auto const square = shapes.emplace_back<Square>(3);
  EXPECT_TRUE(throws<ph::usage_error>([&] { return square->area(); }, "handle"));
  EXPECT_TRUE(throws<ph::usage_error>([&] { return (*square).area(); }, "handle"));
  EXPECT_TRUE(throws<ph::usage_error>([&] { return *shapes.begin(); }, "iterator"));
}
#endif

// A bit for each class that the shape exactly is.
POLYHEAP_FN int exact_classes(Shape const* shape) {
  return (ph::is_exactly<Square>(shape) ? 1 : 0) + (ph::is_exactly<Tile>(shape) ? 2 : 0) +
         (ph::is_exactly<SecondBase>(shape) ? 4 : 0) + (ph::is_exactly<VirtualBase>(shape) ? 8 : 0);
}

shape_vector five_types(ph::heap& heap) {
  shape_vector shapes(heap);
  shapes.emplace_back<Square>(3);
  shapes.emplace_back<Tile>(1);
  shapes.emplace_back<SecondBase>(4);
  shapes.emplace_back<VirtualBase>(5);
  shapes.emplace_back<Strip>(6);
  return shapes;
}

DEVICE_TEST(Cast, IsExactlyMatchesOneClass) {
  for (bool const checked : {false, true}) {
    ph::heap heap{{.checked = checked}};
    auto const shapes = five_types(heap);
    auto const ref = shapes.ref();
    auto const found = tabulate<int>(
        5, [=] POLYHEAP_DEVICE(std::size_t i) { return exact_classes(ref[i].get()); });
    EXPECT_EQ(found, (std::vector{1, 2, 4, 8, 0}));
  }
}

DEVICE_TEST(Cast, ExactCastFindsTheStartOfTheObjectInEachSlot) {
  for (bool const checked : {false, true}) {
    ph::heap heap{{.checked = checked}};
    auto const ref = heap.ref();
    device_array<VirtualBase*> const built(5000);
    auto* const objects = built.data();
    ph::launch(5000,
               [=] POLYHEAP_DEVICE(std::size_t i) { objects[i] = ref.create<VirtualBase>(1); });
    auto const found = tabulate<VirtualBase*>(5000, [=] POLYHEAP_DEVICE(std::size_t i) {
      ph::handle<Shape> const shape(objects[i]);
      auto* const whole = ph::exact_cast<VirtualBase>(shape);
      ph::destroy(shape);
      return whole;
    });
    EXPECT_TRUE(found == built.to_host());
  }
}

struct Framed : Padded<16> {
  Square inner{2};

  POLYHEAP_FN Framed() : Padded(1) {}
};

DEVICE_TEST(Cast, NothingMatchesNullALocalOrAMember) {
  auto const framed = ph::make_device_object<Framed>();
  auto const matches =
      framed.read<cuda::std::array<bool, 4>>([] POLYHEAP_DEVICE(Framed const& outer) {
        Square const local(1);
        Shape const* const member = &outer.inner;
        return cuda::std::array{exact_classes(nullptr) != 0, exact_classes(&local) != 0,
                                exact_classes(member) != 0, ph::is_exactly<Framed>(member)};
      });
  for (bool const match : matches) EXPECT_FALSE(match);
}

struct Describe {
  POLYHEAP_FN int operator()(Square const& square) const { return 100 + square.side; }
  POLYHEAP_FN int operator()(VirtualBase const& object) const { return 200 + object.value; }
  POLYHEAP_FN int operator()(Shape const& shape) const { return shape.area(); }
};

DEVICE_TEST(Cast, VisitFallsBackToTheBase) {
  auto const shapes = five_types(ph::default_heap());
  auto const ref = shapes.ref();
  auto const found = tabulate<int>(5, [=] POLYHEAP_DEVICE(std::size_t i) {
    return ph::visit<Square, VirtualBase>(ref[i], Describe{});
  });
  EXPECT_EQ(found, (std::vector{103, 1, 4, 205, 6}));
}

template <std::size_t Bytes, std::size_t Alignment = alignof(Shape)>
struct Legacy final : ph::heap_allocated, Padded<Bytes, Alignment> {
  POLYHEAP_FN explicit Legacy(int area = 1) : Padded<Bytes, Alignment>(area) {}
};

std::vector<int> read_and_delete(Shape** shapes, std::size_t count) {
  return tabulate<int>(count, [=] POLYHEAP_DEVICE(std::size_t i) {
    int const area = shapes[i]->area();
    delete shapes[i];
    return area;
  });
}

// `make(i)` news a shape of area i in `heap`, and a later kernel deletes it through its base.
template <class Make>
void expect_new_and_delete(ph::heap& heap, Make make) {
  std::size_t const before = heap.stats().live_objects;
  device_array<Shape*> const built(1000);
  auto* const shapes = built.data();
  ph::launch(1000, store_result<Shape*, Make>{shapes, make});
  EXPECT_EQ(heap.stats().live_objects, before + 1000);
  EXPECT_EQ(read_and_delete(shapes, 1000), sequence(1000));
  heap.synchronize();
  EXPECT_EQ(heap.stats().live_objects, before);
}

DEVICE_TEST(HeapAllocated, NewAndDeleteUseTheDefaultHeap) {
  expect_new_and_delete(ph::default_heap(), [] POLYHEAP_DEVICE(std::size_t i) {
    return new Legacy<24>(static_cast<int>(i));
  });
  expect_new_and_delete(ph::default_heap(), [] POLYHEAP_DEVICE(std::size_t i) {
    return new Legacy<384, 128>(static_cast<int>(i));
  });
}

DEVICE_TEST(HeapAllocated, NewTakesAnotherHeap) {
  ph::heap heap;
  auto const ref = heap.ref();
  expect_new_and_delete(heap, [=] POLYHEAP_DEVICE(std::size_t i) {
    return new (ref) Legacy<24>(static_cast<int>(i));
  });
}

DEVICE_TEST(HeapAllocated, ArraysBuildAndDestroyEachElement) {
  std::size_t const before = ph::default_heap().stats().live_objects;
  auto const sums = tabulate<int>(20, [] POLYHEAP_DEVICE(std::size_t length) {
    auto* const row = new Legacy<24>[length];
    int sum = 0;
    for (std::size_t i = 0; i < length; ++i) sum += row[i].area();
    delete[] row;
    return sum;
  });
  EXPECT_EQ(sums, sequence(20));
  EXPECT_EQ(Counted::destroyed(), 20 * 19 / 2);
  EXPECT_EQ(ph::default_heap().stats().live_objects, before);
}

DEVICE_TEST(HeapAllocated, NewWithoutRoomIsNullAndRunsNoConstructor) {
  ph::heap heap{{.max_bytes = mib}};
  auto const ref = heap.ref();
  EXPECT_TRUE(
      evaluate<bool>([=] POLYHEAP_DEVICE() { return new (ref) Legacy<2 * mib> == nullptr; }));
  EXPECT_TRUE(throws<ph::out_of_memory>([&] { heap.synchronize(); }, "max_bytes"));
  EXPECT_EQ(Counted::constructed(), 0);
}

DEVICE_TEST(HeapAllocated, SuchAClassAlsoLivesInAContainer) {
  ph::heap heap;
  shape_vector shapes(heap);
  EXPECT_EQ(area_of(shapes.emplace_back<Legacy<24>>(5)), 5);
  shapes.clear();
  heap.synchronize();
  EXPECT_EQ(heap.stats().live_objects, 0U);
}

}  // namespace
}  // namespace test
