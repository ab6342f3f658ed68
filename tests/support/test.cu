#include "test.hpp"

#include "gpu.hpp"

namespace test {

void run_device_test(void (*body)()) {
  skip_without_gpu();
  if (testing::Test::IsSkipped()) return;
  Counted::reset();
  body();
  ph::default_heap().synchronize();
  EXPECT_EQ(Counted::constructed(), Counted::destroyed());
}

}  // namespace test
