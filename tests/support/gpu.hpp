// Skipping a test on a machine that cannot run it.
#pragma once

#include <polyheap/config.hpp>

#include <gtest/gtest.h>

namespace test {

// The caller goes on, and asks testing::Test::IsSkipped().
inline void skip_without_gpu() {
#if POLYHEAP_CUDA
  int devices = 0;
  if (cudaError_t const status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    GTEST_SKIP() << "This test needs a GPU: " << cudaGetErrorString(status);
  }
#endif
}

}  // namespace test
