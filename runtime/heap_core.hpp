// The host side of a heap, which its owners and containers share.
#pragma once

#include <polyheap/heap.hpp>

#include <atomic>
#include <mutex>

#include "address_space.hpp"
#include "device_context.hpp"
#include "text.hpp"

namespace polyheap::detail {

constexpr u64 pages_for(u64 bytes) { return divide_up<u64>(bytes, page_bytes); }

// Thread-safe. Its device must be current.
class heap_core : public std::enable_shared_from_this<heap_core> {
public:
  heap_core(u32 initial_pages, u32 max_pages, bool checked);
  ~heap_core();
  heap_core(heap_core const&) = delete;
  heap_core& operator=(heap_core const&) = delete;

  [[nodiscard]] int device() const noexcept { return device_; }
  [[nodiscard]] device_context& context() const noexcept { return context_; }
  [[nodiscard]] heap_view view() const noexcept { return view_; }
  [[nodiscard]] u32 max_pages() const noexcept { return space_.max_pages(); }
  [[nodiscard]] u32 page_limit() const noexcept { return page_limit_.load(); }
  [[nodiscard]] u32 mapped_pages() const noexcept { return mapped_pages_.load(); }
  [[nodiscard]] size_t metadata_bytes();
  [[nodiscard]] heap_table::row table_row() const noexcept;
  [[nodiscard]] bool spans(uintptr_t address) const noexcept;

  // Grows by `pages`, or as far as it can. False if it could not grow at all.
  bool grow(u64 pages);

  // Grows, as far as it can, until about `pages` are free by the last published count.
  void want_free(u64 pages);

  // Grows, as far as it can, until `pages` in a row are free. Returns all the free pages.
  u32 want_run(u64 pages);

  void keep_headroom(stream_ref stream, u64 threads);

  // The rise in use that the host has just caused says nothing about what kernels will need.
  void discount_rise() noexcept;

  // Bytes that each thread of a launch may allocate, on top of the usual headroom. May be negative.
  void expect_per_thread(long long bytes) noexcept { bytes_per_thread_ += bytes; }

  // Frees the quarantine, and the empty pages that are held for cursors.
  void release_idle_memory(stream_ref stream);
  void trim();

  void throw_faults();
  [[nodiscard]] heap_limits limits(bool could_not_grow);
  [[noreturn]] void throw_no_room(std::string const& request);

private:
  [[nodiscard]] u32 published_used_pages() const noexcept;
  [[nodiscard]] u32 published_free_pages() const noexcept;
  u64 map_pages(u32 from, u64 pages);
  void report_last_words();

  int device_ = current_device();
  device_context& context_ = device_context::current();
  mailbox published_{sizeof(u32)};
  fault_reader faults_;

  std::mutex mutex_;  // of the address space
  address_space space_;
  heap_view view_;
  u32 initial_pages_;
  std::atomic<u32> page_limit_{0};
  std::atomic<u32> mapped_pages_{0};

  std::atomic<u32> last_used_pages_{0};
  std::atomic<u32> recent_rise_{0};
  std::atomic<long long> bytes_per_thread_{0};
};

// What one page holds.
struct page_census {
  type_record const* type;
  u32 tag;
  u32 live;        // objects or blocks
  u32 live_bytes;  // of raw blocks; 0 for objects
  u32 free;        // whether any bin could use the page
};

// One entry for each page below the limit. Other threads may use the heap meanwhile.
std::vector<page_census> take_census(heap_core& core);

heap_stats collect_stats(heap_core& core);

// Records a fault for each damaged block in a checked heap's quarantine.
void inspect_quarantine(heap_core& core);

// Throws heap_corruption if an invariant is broken.
void verify_heap(heap_core& core);

}  // namespace polyheap::detail
