// A table of raw blocks, one for each thread, and the kernels that allocate, check and free them.
#pragma once

#include "harness.hpp"
#include "mix.hpp"

#include <thrust/device_vector.h>

namespace bench {

inline constexpr unsigned block_threads = 256;

// In place of a size: each thread has its own, from 16 to 1024 bytes in steps of 8.
inline constexpr unsigned mixed_sizes = 0;

// Round 0 takes every thread, and each other round its own random half.
inline constexpr unsigned everyone = 0;

struct Tally {
  unsigned long long blocks;
  unsigned long long nulls;
  unsigned long long damaged;
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned bytes_for(unsigned size, unsigned i) {
  return size != mixed_sizes ? size : 16 + 8 * (mix(i + 1) % 127);
}

__device__ inline bool takes_part(unsigned i, unsigned round) {
  return round == everyone || mix(i ^ mix(round)) % 2 != 0;
}

// A permutation of the numbers below a power of two.
__device__ inline unsigned scatter(unsigned i, unsigned count) {
  unsigned const mask = count - 1;
  i = i * 0x9e3779b1U & mask;
  i = (i ^ i >> 11) * 0x85ebca6bU & mask;
  return (i ^ i >> 11) * 0xc2b2ae35U & mask;
}

// A block's first and last word, by which overlapping blocks give themselves away.
class Ends {
public:
  __device__ Ends(void* block, unsigned bytes)
      : first_(static_cast<unsigned*>(block)), last_(first_ + bytes / 4 - 1) {}

  __device__ void write(unsigned tag) const {
    *first_ = tag;
    *last_ = ~tag;
  }

  [[nodiscard]] __device__ bool hold(unsigned tag) const {
    return *first_ == tag && *last_ == ~tag;
  }

private:
  unsigned volatile* first_;
  unsigned volatile* last_;
};

template <class View>
__global__ void allocate_blocks(View view, void** blocks, unsigned size, unsigned round) {
  unsigned const i = thread_index();
  if (takes_part(i, round)) blocks[i] = view.allocate(bytes_for(size, i));
}

template <class View>
__global__ void free_blocks(View view, void* const* blocks, unsigned round, unsigned scatter_over) {
  unsigned const i = thread_index();
  if (!takes_part(i, round)) return;
  if (void* block = blocks[scatter_over != 0 ? scatter(i, scatter_over) : i])
    view.deallocate(block);
}

static __global__ void tag_blocks(void* const* blocks, unsigned size, unsigned round,
                                  unsigned salt) {
  unsigned const i = thread_index();
  if (takes_part(i, round) && blocks[i] != nullptr) {
    Ends(blocks[i], bytes_for(size, i)).write(mix(i + salt));
  }
}

static __global__ void check_blocks(void* const* blocks, unsigned size, unsigned salt,
                                    Tally* tally) {
  unsigned const i = thread_index();
  if (blocks[i] == nullptr) {
    atomicAdd(&tally->nulls, 1ULL);
  } else if (!Ends(blocks[i], bytes_for(size, i)).hold(mix(i + salt))) {
    atomicAdd(&tally->damaged, 1ULL);
  }
}

// `count` is a multiple of block_threads. Times are in milliseconds.
template <class View>
class BlockTable {
public:
  BlockTable(View view, unsigned count, unsigned size)
      : view_(view), blocks_(count), count_(count), size_(size) {}

  [[nodiscard]] void** data() { return blocks_.data().get(); }

  double allocate(unsigned round = everyone) {
    return device_ms(
        [&] { allocate_blocks<<<grid(), block_threads>>>(view_, data(), size_, round); });
  }

  double free(unsigned round = everyone) { return free_in_order(round, 0); }

  // Neighbouring threads free blocks that lie far apart. The count must be a power of two.
  double free_scattered() { return free_in_order(everyone, count_); }

  // Tags the round's new blocks, fails if any block has lost its tag, and counts the nulls.
  [[nodiscard]] unsigned long long inspect(unsigned round = everyone) {
    if (round == everyone) salt_ += 0x3c6ef372U;
    tally_[0] = Tally{};
    tag_blocks<<<grid(), block_threads>>>(data(), size_, round, salt_);
    check_blocks<<<grid(), block_threads>>>(data(), size_, salt_, tally_.data().get());
    check(cudaGetLastError());
    Tally const found = tally_[0];
    check(found.damaged == 0, "blocks overlap");
    return found.nulls;
  }

  // allocate(), which must give every thread a block of its own.
  double allocate_all(unsigned round = everyone) {
    double const ms = allocate(round);
    check(inspect(round) == 0, "an allocation returned null");
    return ms;
  }

private:
  [[nodiscard]] unsigned grid() const { return count_ / block_threads; }

  double free_in_order(unsigned round, unsigned scatter_over) {
    return device_ms(
        [&] { free_blocks<<<grid(), block_threads>>>(view_, data(), round, scatter_over); });
  }

  View view_;
  thrust::device_vector<void*> blocks_;
  thrust::device_vector<Tally> tally_ = thrust::device_vector<Tally>(1);
  unsigned count_;
  unsigned size_;
  unsigned salt_ = 0;
};

}  // namespace bench
