// Objects belong to the executable or shared library that built them.
#include "../support/gpu.hpp"
#include "../support/throws.hpp"
#include "libraries.hpp"

namespace images {
namespace {

using polyheap::module_mismatch;
using test::throws;

struct Images : testing::Test {
  library a = library_a();
  library b = library_b();

  void SetUp() override { test::skip_without_gpu(); }
};

TEST_F(Images, EachLibraryUsesItsOwnContainersOnOneHeap) {
  polyheap::heap heap;
  {
    numbers of_a(heap);
    numbers of_b(heap);
    for (int i = 1; i <= 4; ++i) {
      a.add(of_a, i);
      b.add(of_b, 10 * i);
    }
    EXPECT_EQ(a.sum(of_a), 10);
    EXPECT_EQ(b.sum(of_b), 100);
    EXPECT_EQ(heap.stats().live_objects, 8U);
  }
  EXPECT_EQ(heap.stats().live_objects, 0U);
}

TEST_F(Images, OneBatchServesBothLibraries) {
  numbers of_a;
  numbers of_b;
  {
    polyheap::batch const scope;
    a.add(of_a, 1);
    b.add(of_b, 20);
    a.add(of_a, 2);
  }
  EXPECT_EQ(a.sum(of_a), 3);
  EXPECT_EQ(b.sum(of_b), 20);
}

TEST_F(Images, AContainerRefusesAnotherImageAndStaysUsable) {
  numbers of_a;
  a.add(of_a, 5);
  EXPECT_TRUE(throws<module_mismatch>([&] { return b.sum(of_a); }, "librar"));
  EXPECT_TRUE(throws<module_mismatch>([&] { b.add(of_a, 1); }));
  EXPECT_TRUE(throws<module_mismatch>([&] { return of_a.begin(); }));
  EXPECT_EQ(a.sum(of_a), 5);
}

TEST_F(Images, ADeviceObjectRefusesAnotherImageAndStaysUsable) {
  number const of_a = a.make(1);
  number const of_b = b.make(2);
  EXPECT_TRUE(throws<module_mismatch>([&] { return b.read(of_a); }));
  EXPECT_TRUE(throws<module_mismatch>([&] { return of_b.get(); }));
  EXPECT_EQ(a.read(of_a), 1);
  EXPECT_EQ(b.read(of_b), 2);
}

}  // namespace
}  // namespace images
