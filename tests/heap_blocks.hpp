// What the heap's tests share: heaps that cannot grow, and tables of raw blocks.
#pragma once

#include "support/shapes.hpp"
#include "support/test.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#ifdef __has_feature
#define TEST_HAS_FEATURE(name) __has_feature(name)
#else
#define TEST_HAS_FEATURE(name) 0
#endif

namespace test {

#if defined(__SANITIZE_ADDRESS__) || TEST_HAS_FEATURE(address_sanitizer)
inline constexpr bool address_sanitized = true;
#else
inline constexpr bool address_sanitized = false;
#endif

inline constexpr std::size_t page = 64 * kib;

inline ph::heap fixed_heap(std::size_t bytes, bool checked = false) {
  return ph::heap({.initial_bytes = bytes, .max_bytes = bytes, .checked = checked});
}

inline bool runs_out(ph::heap& heap) {
  return throws<ph::out_of_memory>([&] { heap.synchronize(); });
}

// Nothing is live, no fault is left, and the heap's invariants hold.
inline void expect_empty(ph::heap& heap) {
  heap.synchronize();
  heap.verify();
  ph::heap_stats const stats = heap.stats();
  EXPECT_EQ(stats.live_objects, 0) << stats;
  EXPECT_EQ(stats.live_bytes, 0) << stats;
}

struct extent {
  char* first;
  std::size_t bytes;
};

// Null blocks are ignored.
inline testing::AssertionResult disjoint(std::vector<extent> blocks) {
  std::erase_if(blocks, [](extent block) { return block.first == nullptr; });
  std::ranges::sort(blocks, {}, &extent::first);
  auto const clash = std::ranges::adjacent_find(
      blocks, [](extent low, extent high) { return high.first < low.first + low.bytes; });
  if (clash == blocks.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the block of " << clash->bytes << " bytes at "
                                     << static_cast<void*>(clash->first) << " runs into the next";
}

// One entry for each thread, in memory outside every heap.
class block_table {
public:
  explicit block_table(std::size_t size) : blocks_(size), size_(size) {}

  [[nodiscard]] extent* data() const { return blocks_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::vector<extent> to_host() const { return blocks_.to_host(); }

  [[nodiscard]] std::size_t live() const {
    return std::ranges::count_if(to_host(), [](extent block) { return block.first != nullptr; });
  }

  // Every `stride`th entry asks for a block.
  void allocate(ph::heap const& heap, std::size_t bytes, std::size_t stride = 1) const {
    extent* const blocks = data();
    ph::heap_ref const source = heap.ref();
    ph::launch(size_, [=] POLYHEAP_DEVICE(std::size_t i) {
      if (i % stride == 0) blocks[i] = {static_cast<char*>(source.allocate(bytes)), bytes};
    });
  }

  void free(std::size_t stride = 1) const {
    extent* const blocks = data();
    ph::launch(size_, [=] POLYHEAP_DEVICE(std::size_t i) {
      if (i % stride != 0) return;
      ph::deallocate(blocks[i].first);
      blocks[i] = {};
    });
  }

private:
  device_array<extent> blocks_;
  std::size_t size_;
};

// Asks for more blocks than the heap can ever hold, and collects the fault.
inline block_table fill(ph::heap& heap, std::size_t bytes) {
  block_table table(heap.stats().max_bytes / bytes + 1);
  table.allocate(heap, bytes);
  EXPECT_TRUE(runs_out(heap));
  return table;
}

// One block, whose address the host can hand to later launches.
inline char* allocate_one(ph::heap const& heap, std::size_t bytes) {
  block_table const table(1);
  table.allocate(heap, bytes);
  return table.to_host().front().first;
}

inline void free_one(void* block) {
  ph::launch(1, [=] POLYHEAP_DEVICE(std::size_t) { ph::deallocate(block); });
}

inline void write_byte(char* address, char value = 1) {
  ph::launch(1, [=] POLYHEAP_DEVICE(std::size_t) { *address = value; });
}

inline char read_byte(char const* address) {
  char value = 0;
  copy_to_host(&value, address, 1);
  return value;
}

// A Square, whose address the host can hand to later launches.
inline Square* create_square(ph::heap const& heap) {
  return evaluate<Square*>([source = heap.ref()]
                           POLYHEAP_DEVICE() { return source.create<Square>(3); });
}

inline void destroy_one(Shape* shape) {
  ph::launch(1, [=] POLYHEAP_DEVICE(std::size_t) { ph::destroy(shape); });
}

}  // namespace test
