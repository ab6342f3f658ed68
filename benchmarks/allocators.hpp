// The allocators that the block workloads run on. Each is made from a heap size, and has:
//   view()    what kernels call allocate(bytes) and deallocate(block) on;
//   settle()  called between rounds, untimed, while no block is live;
//   rounds    how many timed rounds it can afford.
#pragma once

#include "harness.hpp"

#include <polyheap/destroy.hpp>
#include <polyheap/heap.hpp>

#include <thrust/device_vector.h>

#include <cstddef>
#include <cstdlib>

namespace bench {

namespace ph = polyheap;

class Polyheap {
public:
  struct View {
    [[nodiscard]] __device__ void* allocate(std::size_t bytes) const {
      return heap.allocate(bytes);
    }
    __device__ static void deallocate(void* block) { ph::deallocate(block); }

    ph::heap_ref heap;
  };

  static constexpr int rounds = 5;

  explicit Polyheap(std::size_t bytes) : heap_({.initial_bytes = bytes, .max_bytes = bytes}) {}

  [[nodiscard]] View view() { return {heap_.ref()}; }
  void settle() { heap_.synchronize(); }
  [[nodiscard]] ph::heap& heap() { return heap_; }

private:
  ph::heap heap_;
};

// The ceiling: sharded cursors that only advance, and no free.
class Bump {
  static constexpr unsigned shards = 1024;

public:
  struct alignas(128) Cursor {
    unsigned used;
  };

  struct View {
    // The address is the same for a whole warp, so the compiler makes one atomic of its adds.
    [[nodiscard]] __device__ void* allocate(std::size_t bytes) const {
      unsigned const shard = blockIdx.x % shards;
      std::size_t const offset = atomicAdd(&cursors[shard].used, static_cast<unsigned>(bytes));
      return offset + bytes <= shard_bytes ? memory + shard * shard_bytes + offset : nullptr;
    }
    __device__ static void deallocate(void* /*block*/) {}

    Cursor* cursors;
    char* memory;
    std::size_t shard_bytes;
  };

  static constexpr int rounds = 5;

  explicit Bump(std::size_t bytes) : cursors_(shards), memory_(bytes) {}

  [[nodiscard]] View view() {
    return {cursors_.data().get(), memory_.data().get(), memory_.size() / shards};
  }
  void settle() { check(cudaMemset(cursors_.data().get(), 0, shards * sizeof(Cursor))); }

private:
  thrust::device_vector<Cursor> cursors_;
  thrust::device_vector<char> memory_;
};

// CUDA's own malloc and free.
class Builtin {
public:
  struct View {
    [[nodiscard]] __device__ static void* allocate(std::size_t bytes) { return malloc(bytes); }
    __device__ static void deallocate(void* block) { free(block); }
  };

  static constexpr int rounds = 1;

  explicit Builtin(std::size_t bytes) {
    std::size_t limit = 0;
    check(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
    check(limit >= bytes || cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes) == cudaSuccess,
          "the built-in heap cannot be sized after its first use: run the builtin_ figures alone");
  }

  [[nodiscard]] static View view() { return {}; }
  static void settle() {}
};

}  // namespace bench
