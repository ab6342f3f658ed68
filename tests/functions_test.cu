// device_address, function and class_data.
#include "support/test.hpp"
#include "type_object.hpp"

#include <gmock/gmock.h>
#include <thrust/device_vector.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <type_traits>
#include <vector>

namespace test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Binary = double(double, double);

template <int Number>
POLYHEAP_DEVICE double formula(double x, double y) {
  return Number * x + y;
}

struct Operations {
  Binary* members[3];
};

template <int Row>
POLYHEAP_FN Operations operations() {
  return {{ph::device_address<Binary, formula<3 * Row>>(),
           ph::device_address<Binary, formula<3 * Row + 1>>(),
           ph::device_address<Binary, formula<3 * Row + 2>>()}};
}

void expect_fifteen_formulas(Operations const* rows) {
  auto const results = tabulate<double>(
      15, [rows] POLYHEAP_DEVICE(std::size_t i) { return rows[i / 3].members[i % 3](10, 0.5); });
  for (int i = 0; i < 15; ++i) EXPECT_EQ(results[i], i * 10 + 0.5) << "call " << i;
}

DEVICE_TEST(DeviceAddress, FillsStructsFromTheHost) {
  thrust::device_vector<Operations> const rows = std::vector{
      operations<0>(), operations<1>(), operations<2>(), operations<3>(), operations<4>()};
  expect_fifteen_formulas(thrust::raw_pointer_cast(rows.data()));
}

DEVICE_TEST(DeviceAddress, FillsStructsFromAKernel) {
  device_array<Operations> const rows(5);
  Operations* const row = rows.data();
  ph::launch(1, [row] POLYHEAP_DEVICE(std::size_t) {
    row[0] = operations<0>();
    row[1] = operations<1>();
    row[2] = operations<2>();
    row[3] = operations<3>();
    row[4] = operations<4>();
  });
  expect_fifteen_formulas(row);
  EXPECT_EQ(rows.to_host()[4].members[2], (ph::device_address<Binary, formula<14>>()));
}

namespace overloaded {
POLYHEAP_DEVICE int inverse(int x) { return -x; }
POLYHEAP_DEVICE float inverse(float x) { return 1 / x; }
}  // namespace overloaded

namespace generic {
template <class T>
POLYHEAP_DEVICE T inverse(T x) {
  return T{100} / x;
}
}  // namespace generic

template <class T>
T call_in_kernel(T (*function)(T), T x) {
  return evaluate<T>([function, x] POLYHEAP_DEVICE() { return function(x); });
}

template <class T>
std::vector<T> both_inverses(T x) {
  return {call_in_kernel(ph::device_address<T(T), overloaded::inverse>(), x),
          call_in_kernel(ph::device_address<T(T), generic::inverse>(), x)};
}

DEVICE_TEST(DeviceAddress, PicksTheOverloadOrInstance) {
  EXPECT_THAT(both_inverses(8), ElementsAre(-8, 12));
  EXPECT_THAT(both_inverses(8.F), ElementsAre(0.125F, 12.5F));
}

using Unary = ph::function<int(int)>;
static_assert(std::is_trivially_copyable_v<Unary>);
static_assert(!std::is_convertible_v<int, Unary>);

int call(Unary f, int x) {
  return evaluate<int>([f, x] POLYHEAP_DEVICE() { return f(x); });
}

struct AddTo {
  int amount;
  POLYHEAP_DEVICE int operator()(int x) const { return x + amount; }
};

DEVICE_TEST(Function, HoldsEachKindOfTargetFromTheHost) {
  int k = 7;  // a constant would not need to be captured
  EXPECT_EQ(call([] POLYHEAP_DEVICE(int x) { return x * x; }, 3), 9);
  EXPECT_EQ(call([k] POLYHEAP_DEVICE(int x) { return k * x; }, 3), 21);
  EXPECT_EQ(call([k] POLYHEAP_FN(int x) { return k - x; }, 3), 4);
  EXPECT_EQ(call(AddTo{k}, 3), 10);
  EXPECT_EQ(call(ph::device_address<int(int), overloaded::inverse>(), 3), -3);
}

Unary times(int factor) {
  return [factor] POLYHEAP_DEVICE(int x) { return factor * x; };
}

DEVICE_TEST(Function, EachElementOfAnArrayKeepsItsOwnCaptures) {
  thrust::device_vector<Unary> const table = std::vector{times(2), Unary(AddTo{1}), times(5)};
  Unary const* const first = thrust::raw_pointer_cast(table.data());
  EXPECT_THAT(tabulate<int>(3, [first] POLYHEAP_DEVICE(std::size_t i) { return first[i](10); }),
              ElementsAre(20, 11, 50));
}

struct Scaler {
  Unary scale;
  POLYHEAP_FN explicit Scaler(int factor) : scale([factor](int x) { return factor * x; }) {}
};

DEVICE_TEST(Function, MadeInOneKernelIsCalledInAnother) {
  device_array<Unary> const table(3);
  Unary* const made = table.data();
  ph::launch(1, [made] POLYHEAP_DEVICE(std::size_t i) {
    made[0] = [i](int x) { return x + static_cast<int>(i) + 1; };
    made[1] = Scaler(4).scale;
    made[2] = generic::inverse<int>;
  });
  EXPECT_THAT(tabulate<int>(3, [made] POLYHEAP_DEVICE(std::size_t i) { return made[i](10); }),
              ElementsAre(11, 40, 10));
}

struct Digits {
  std::int64_t values[4];
};

struct alignas(32) AlignedDigits : Digits {};

DEVICE_TEST(Function, CapturesMayFillItAndBeOverAligned) {
  Digits const low{{1, 2, 3, 4}};
  AlignedDigits const high{{{5, 6, 7, 8}}};
  ph::function<std::int64_t(std::size_t)> const full = [low]
      POLYHEAP_FN(std::size_t i) { return low.values[i]; };
  ph::function<std::int64_t(std::size_t), 64> const large = [low, high]
      POLYHEAP_DEVICE(std::size_t i) { return 10 * low.values[i] + high.values[i]; };
  EXPECT_THAT(tabulate<std::int64_t>(4, full), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(tabulate<std::int64_t>(4, large), ElementsAre(15, 26, 37, 48));
}

DEVICE_TEST(Function, PassesReferencesAndOwnersAndDropsAResult) {
  ph::function<void(int&, ph::unique_ptr<int>)> const add = []
      POLYHEAP_DEVICE(int& total, ph::unique_ptr<int> more) { return total += *more; };
  EXPECT_EQ(evaluate<int>([add] POLYHEAP_DEVICE() {
              int total = 1;
              add(total, ph::make_unique<int>(2));
              return total;
            }),
            3);
}

DEVICE_TEST(Function, KnowsWhetherItIsEmpty) {
  int (*const null)(int) = nullptr;
  EXPECT_FALSE(Unary());
  EXPECT_FALSE(Unary(null));
  Unary f = times(2);
  EXPECT_TRUE(f != nullptr);
  f = nullptr;
  EXPECT_TRUE(f == nullptr);
}

// A GPU prints to standard output and fails the next call; a death test wants neither.
void call_empty_function() {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    call({}, 1);
  } catch (std::exception const&) {
    static_cast<void>(std::fflush(stdout));
    std::_Exit(EXIT_FAILURE);
  }
}

DEVICE_TEST(FunctionDeathTest, CallingAnEmptyOneStopsWithAMessage) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(call_empty_function(), "an empty ph::function was called");
}

#if POLYHEAP_CUDA
POLYHEAP_FN int on_both_sides(int x) { return x; }

TEST(Function, TheHostIsToldWhatOnlyItCouldCall) {
  EXPECT_TRUE(throws<ph::usage_error>([] { return Unary(on_both_sides); }, "device_address"));
  EXPECT_TRUE(throws<ph::usage_error>([] { return Scaler(2); }, "POLYHEAP_DEVICE"));
  EXPECT_TRUE(throws<ph::usage_error>([] { return Unary()(1); }, "calling a ph::function"));
}
#endif

POLYHEAP_DEVICE int ascending(Boxed const& a, Boxed const& b) { return a.value - b.value; }
POLYHEAP_DEVICE int descending(Boxed const& a, Boxed const& b) { return b.value - a.value; }

DEVICE_TEST(ClassData, EveryObjectInEveryFileSeesOneInstance) {
  Boxed::Type::set({1, ph::device_address<int(Boxed const&, Boxed const&), ascending>()});
  EXPECT_THAT(tabulate<int>(1000,
                            [] POLYHEAP_DEVICE(std::size_t i) {
                              int const value = static_cast<int>(i);
                              return Boxed{value + 2}.compare({value});
                            }),
              Each(2));
  EXPECT_EQ(compare_in_other_file({5}, {3}), 2);
  EXPECT_EQ(type_object_in_other_file(), Boxed::Type::address());

  ph::launch(1, [] POLYHEAP_DEVICE(std::size_t) { Boxed::Type::set({2, descending}); });
  EXPECT_EQ(compare_in_other_file({5}, {3}), -2);
  EXPECT_EQ(Boxed::Type::get().id, 2);
}

struct NeverSet;
struct Visits;

DEVICE_TEST(ClassData, EachClassHasItsOwnWhichStartsAtZero) {
  using Count = ph::class_data<Visits, std::int64_t>;
  ph::stream const stream;
  Count::set(5, stream);
  ph::launch(stream, 1000,
             [] POLYHEAP_DEVICE(std::size_t) { counter_ref{Count::address()}.add(); });
  EXPECT_EQ(Count::get(stream), 1005);
  EXPECT_EQ((ph::class_data<NeverSet, std::int64_t>::get()), 0);
}

}  // namespace
}  // namespace test
