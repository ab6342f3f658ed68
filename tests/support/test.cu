#include "test.hpp"

namespace test {

void run_device_test(void (*body)()) {
#if POLYHEAP_CUDA
  int devices = 0;
  if (cudaError_t const status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    GTEST_SKIP() << "This test needs a GPU: " << cudaGetErrorString(status);
  }
#endif
  Counted::reset();
  body();
  ph::default_heap().synchronize();
  EXPECT_EQ(Counted::constructed(), Counted::destroyed());
}

}  // namespace test
