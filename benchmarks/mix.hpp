// The hash behind every pseudo-random choice of a workload.
#pragma once

namespace bench {

// Chris Wellons's lowbias32.
__host__ __device__ constexpr unsigned mix(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352dU;
  x = (x ^ x >> 15) * 0x846ca68bU;
  return x ^ x >> 16;
}

}  // namespace bench
