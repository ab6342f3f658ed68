// Building objects on the device, and destroying each exactly once.
#include "support/areas.hpp"
#include "support/layouts.hpp"
#include "support/logged_shapes.hpp"
#include "support/test.hpp"

#include <optional>
#include <string_view>

namespace test {
namespace {

DEVICE_TEST(Lifetime, BuiltCalledAndDestroyedInThreeFiles) {
  device_array<int> const logs(2);
  shape_pool shapes;
  auto const built = emplace_logged_shapes(shapes, logs.data());
  auto const square = built[0];
  auto const rect = built[1];
  EXPECT_EQ(area_of(square), 9);
  EXPECT_EQ(area_of(rect), 10);

  ph::launch(2, [=] POLYHEAP_DEVICE(std::size_t i) { ph::destroy(i == 0 ? square : rect); });
  EXPECT_EQ(logs.to_host(), (std::vector{21, 21}));
  EXPECT_TRUE(shapes.empty());
}

struct ForceLaw : Counted {
  double strength = 2;

  POLYHEAP_FN virtual ~ForceLaw() {}
  [[nodiscard]] POLYHEAP_FN virtual double at(double distance) const = 0;
};

struct Constant : ForceLaw {
  [[nodiscard]] POLYHEAP_FN double at(double /*distance*/) const override { return strength; }
};

struct Spring : ForceLaw {
  [[nodiscard]] POLYHEAP_FN double at(double distance) const override {
    return -strength * distance;
  }
};

struct Gravity : ForceLaw {
  [[nodiscard]] POLYHEAP_FN double at(double distance) const override {
    return strength / (distance * distance);
  }
};

ph::device_object<ForceLaw> make_law(std::string_view name) {
  if (name == "spring") return ph::make_device_object<Spring>();
  if (name == "gravity") return ph::make_device_object<Gravity>();
  return ph::make_device_object<Constant>();
}

void expect_force(std::string_view name, double per_unit_strength) {
  SCOPED_TRACE(name);
  auto const law = make_law(name);
  auto const force = [] POLYHEAP_DEVICE(ForceLaw const& f) { return f.at(4); };
  EXPECT_EQ(law.read<double>(force), 2 * per_unit_strength);
  law.apply([] POLYHEAP_DEVICE(ForceLaw & f) { f.strength = 5; });
  EXPECT_EQ(law.read<double>(force), 5 * per_unit_strength);
}

DEVICE_TEST(Lifetime, AStrategyChosenByNameIsTunedFromTheHost) {
  expect_force("constant", 1);
  expect_force("spring", -4);
  expect_force("gravity", 1.0 / 16);
}

DEVICE_TEST(Lifetime, DestroyingThroughASecondBaseFreesTheWholeSlot) {
  ph::heap heap;
  auto const ref = heap.ref();
  auto* const whole =
      evaluate<SecondBase*>([=] POLYHEAP_DEVICE() { return ref.create<SecondBase>(6); });
  ph::handle<Shape> const second = ph::handle<SecondBase>(whole);
  EXPECT_NE(static_cast<void*>(second.get()), static_cast<void*>(whole));
  EXPECT_EQ(area_of(second), 6);
  EXPECT_EQ(heap.stats().live_bytes, sizeof(SecondBase));

  ph::launch(1, [=] POLYHEAP_DEVICE(std::size_t) { ph::destroy(second); });
  heap.verify();
  EXPECT_EQ(Counted::destroyed(), 1);
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

struct Top : Counted {
  int value = 0;
};

struct Writer : virtual Top {
  POLYHEAP_FN virtual void write(int number) { value = number; }
};

struct Reader : virtual Top {
  [[nodiscard]] POLYHEAP_FN virtual int read() const { return value; }
};

struct Diamond : Writer, Reader {};

DEVICE_TEST(Lifetime, ADiamondSharesItsTopAndDiesThroughAnyBase) {
  ph::heap heap;
  auto const ref = heap.ref();
  auto const seen = tabulate<int>(3, [=] POLYHEAP_DEVICE(std::size_t i) {
    auto* const diamond = ref.create<Diamond>();
    Writer* const writer = diamond;
    Reader* const reader = diamond;
    writer->write(40 + static_cast<int>(i));
    int const value = reader->read();
    if (i == 0) {
      ph::destroy(writer);
    } else if (i == 1) {
      ph::destroy(reader);
    } else {
      ph::destroy(static_cast<Top*>(diamond));
    }
    return value;
  });
  EXPECT_EQ(seen, sequence(3, 40));
  heap.synchronize();
  EXPECT_EQ(Counted::destroyed(), 3);
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

// Keeps its area in a block that its constructor allocates.
struct Buffered : Shape {
  static constexpr std::size_t block_bytes = 256;
  int* block;

  POLYHEAP_FN Buffered(ph::heap_ref heap, int area)
      : block(static_cast<int*>(heap.allocate(block_bytes))) {
    if (block != nullptr) *block = area;
  }
  POLYHEAP_FN ~Buffered() override { ph::deallocate(block); }
  [[nodiscard]] POLYHEAP_FN int area() const override { return block != nullptr ? *block : -1; }
  POLYHEAP_FN void grow(int by) override { *block += by; }
};

void append_buffered(shape_vector& shapes, std::size_t count, int first = 0) {
  auto const heap = shapes.ref().heap();
  shapes.append<Buffered>(count, [=] POLYHEAP_DEVICE(std::size_t i) {
    return Buffered(heap, first + static_cast<int>(i));
  });
}

DEVICE_TEST(Append, GrowsTheHeapForWhatConstructorsAllocate) {
  ph::heap heap{{.initial_bytes = 8 * mib}};
  shape_vector shapes(heap);
  append_buffered(shapes, 100'000);
  EXPECT_EQ(areas(shapes), sequence(100'000));
  EXPECT_EQ(Counted::live(), 100'000);
  EXPECT_EQ(heap.stats().live_objects, 200'000U);
}

DEVICE_TEST(Append, ChangesNothingWhenMaxBytesIsTooSmall) {
  ph::heap heap{{.initial_bytes = 8 * mib, .max_bytes = 8 * mib}};
  shape_vector shapes(heap);
  append_buffered(shapes, 10);
  std::size_t const bytes_before = heap.stats().live_bytes;

  EXPECT_TRUE(throws<ph::out_of_memory>([&] { append_buffered(shapes, 100'000); }, "max_bytes"));
  EXPECT_EQ(shapes.size(), 10U);
  EXPECT_EQ(heap.stats().live_bytes, bytes_before);

  append_buffered(shapes, 10'000, 10);
  EXPECT_EQ(areas(shapes), sequence(10'010));
}

DEVICE_TEST(Append, OfNothingDoesNothing) {
  shape_vector shapes;
  append_buffered(shapes, 0);
  append_sequence(shapes, 0);
  EXPECT_TRUE(shapes.empty());
  EXPECT_EQ(Counted::constructed(), 0);
}

DEVICE_TEST(Append, OfACountThatOverflowsIsOutOfMemory) {
  ph::heap heap;
  shape_vector shapes(heap);
  append_sequence(shapes, 3);
  for (std::size_t const count : {(std::size_t{1} << 61) + 1, ~std::size_t{0}}) {
    EXPECT_TRUE(throws<ph::out_of_memory>([&] { append_buffered(shapes, count); }));
    EXPECT_TRUE(throws<ph::out_of_memory>([&] { append_sequence(shapes, count); }));
  }
  EXPECT_EQ(areas(shapes), sequence(3));
}

// Fills slot i as often as `others` says, but every third one `thirds` times.
void append_fills(shape_container& shapes, int others, int thirds) {
  shapes.append_mixed(1000, [=] POLYHEAP_DEVICE(std::size_t i, ph::slot<Shape> slot) {
    for (int fill = 0; fill < (i % 3 == 0 ? thirds : others); ++fill)
      slot.emplace<Strip>(static_cast<int>(i));
  });
}

template <class Container>
void expect_empty_slots_skipped() {
  Container shapes;
  append_fills(shapes, 0, 0);
  EXPECT_TRUE(shapes.empty());
  append_fills(shapes, 1, 0);
  auto model = sequence(1000);
  std::erase_if(model, [](int area) { return area % 3 == 0; });
  EXPECT_EQ(areas(shapes), model);
}

DEVICE_TEST(Append, SkipsEmptySlots) {
  expect_empty_slots_skipped<shape_vector>();
  expect_empty_slots_skipped<shape_pool>();
}

template <class Container>
void expect_second_fill_refused() {
  Container shapes;
  append_sequence(shapes, 5);
  EXPECT_TRUE(throws<ph::usage_error>([&] { append_fills(shapes, 1, 2); }, "slot"));
  EXPECT_EQ(areas(shapes), sequence(5));
  EXPECT_EQ(Counted::live(), 5);
}

DEVICE_TEST(Append, RefusesASlotThatIsFilledTwice) {
  expect_second_fill_refused<shape_vector>();
  expect_second_fill_refused<shape_pool>();
}

DEVICE_TEST(Lifetime, AContainerKeepsItsHeapAlive) {
  std::optional<ph::heap> heap(std::in_place);
  std::optional<shape_vector> shapes(std::in_place, *heap);
  append_sequence(*shapes, 50);
  heap.reset();
  append_sequence(*shapes, 50, 50);
  EXPECT_EQ(areas(*shapes), sequence(100));
  shapes.reset();
  EXPECT_EQ(Counted::destroyed(), 100);
}

template <class Container>
void expect_move_assignment() {
  Counted::reset();
  ph::heap heap;
  Container source(heap);
  Container target;
  append_sequence(source, 100);
  append_sequence(target, 5);

  target = std::move(source);
  EXPECT_EQ(Counted::destroyed(), 5);
  EXPECT_EQ(areas(target), sequence(100));
  // NOLINTBEGIN(bugprone-use-after-move): it is documented to be empty
  EXPECT_EQ(source.size(), 0U);
  append_sequence(source, 2);
  EXPECT_EQ(areas(source), sequence(2));
  // NOLINTEND(bugprone-use-after-move)
}

DEVICE_TEST(Lifetime, MoveAssignmentDestroysTheOldElementsAndEmptiesTheSource) {
  expect_move_assignment<shape_vector>();
  expect_move_assignment<shape_pool>();
}

DEVICE_TEST(Lifetime, ClearFreesWhatDestructorsOwn) {
  ph::heap heap;
  shape_vector shapes(heap);
  append_buffered(shapes, 5000);
  shapes.clear();
  EXPECT_TRUE(shapes.empty());
  EXPECT_EQ(Counted::destroyed(), 5000);
  EXPECT_EQ(heap.stats().live_bytes, 0U);
}

}  // namespace
}  // namespace test
