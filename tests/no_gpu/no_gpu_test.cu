// The cuda back end without a driver or a GPU. Run it with CUDA_VISIBLE_DEVICES set to nothing.
#include "../support/throws.hpp"

#include <polyheap/polyheap.hpp>

namespace {

namespace ph = polyheap;

struct Thing {
  int value = 0;
};

struct DoNothing {
  POLYHEAP_FN void operator()(std::size_t /*i*/) const {}
};

template <class Call>
testing::AssertionResult explains(Call const& call) {
  return test::throws<ph::cuda_error>(call, "GPU", "cpu back end");
}

TEST(NoGpu, EachWayInSaysWhatIsMissingAndOffersTheCpuBackEnd) {
  EXPECT_TRUE(explains([] { return ph::heap(); }));
  EXPECT_TRUE(explains([] { return ph::stream(); }));
  EXPECT_TRUE(explains([] { return ph::object_vector<Thing>(); }));
  EXPECT_TRUE(explains([] { return ph::object_pool<Thing>(); }));
  EXPECT_TRUE(explains([] { return ph::make_device_object<Thing>(); }));
  EXPECT_TRUE(explains([] { ph::launch(1, DoNothing{}); }));
  EXPECT_TRUE(explains([] { ph::reserve_stack(4096); }));
}

TEST(NoGpu, TheDefaultHeapSaysSoEachTime) {
  EXPECT_TRUE(explains([] { ph::default_heap(); }));
  EXPECT_TRUE(explains([] { ph::default_heap(); }));
}

}  // namespace
