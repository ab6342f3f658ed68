// What all heaps of one device share, and the list of images that must know them.
#pragma once

#include <polyheap/detail/heap/host.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "faults.hpp"

namespace polyheap::detail {

// Made at first use and never destroyed, since static owners may outlive any static of ours.
class device_context {
public:
  static device_context& current();

  // For the heap's own upkeep, so that it never waits for a user's work or joins a capture.
  [[nodiscard]] stream_ref service() const noexcept { return service_; }
  [[nodiscard]] device_state* state() const noexcept { return state_.as<device_state>(); }

  void add(heap_core& heap);
  void remove(heap_core& heap) noexcept;
  void set_default(heap_view heap);
  [[nodiscard]] bool has_default() const noexcept {
    return has_default_.load(std::memory_order_acquire);
  }
  void note_growth() noexcept { version_.fetch_add(1, std::memory_order_release); }

  void refresh(image& target);
  void keep_headroom(stream_ref stream, u64 threads);
  [[nodiscard]] std::shared_ptr<heap_core> find(heap_view heap);

  // Whether any aligned word of `bytes` is an address in a heap.
  [[nodiscard]] bool names_heap_memory(std::byte const* bytes, size_t count);

  std::optional<counted_fault> take_stray() { return strays_.take(&state()->strays, service_); }

  // An append's seat in the device's table, for a scope.
  class seat {
  public:
    explicit seat(device_context& context);
    ~seat();
    seat(seat const&) = delete;
    seat& operator=(seat const&) = delete;

    [[nodiscard]] attempt_seat* get() const noexcept { return &context_.state()->attempts[index_]; }

  private:
    device_context& context_;
    u32 index_;
  };

private:
  explicit device_context(int device);
  void publish_to_all();
  void publish(image& target);

  int device_;
  stream service_;
  device_buffer state_{1, sizeof(device_state)};
  fault_reader strays_;

  std::mutex mutex_;  // taken before a heap's own
  std::array<heap_core*, max_heaps> heaps_{};
  u32 rows_used_ = 0;
  heap_view default_{};
  std::atomic<bool> has_default_{false};
  std::atomic<u64> version_{1};

  std::mutex seat_mutex_;
  std::condition_variable seat_freed_;
  u32 taken_seats_ = 0;
  static_assert(max_attempts == 32);
};

}  // namespace polyheap::detail
