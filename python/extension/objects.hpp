// A store whose kernels are in a library. Python knows the types, and packs the parameters.
#pragma once

#include <cub/device/device_radix_sort.cuh>

#include <mutex>
#include <optional>
#include <utility>

#include "library.hpp"

namespace polyheap::detail::python {

class objects {
public:
  objects(std::shared_ptr<library> code, std::shared_ptr<heap_core> heap, stream_ref stream,
          bool ordered)
      : code_(std::move(code)),
        stream_(stream),
        ordered_(ordered),
        store_(std::move(heap), stream, ordered ? bin_kind::vector_object : bin_kind::pool_object) {
    store_.admit(code_->kernels());
  }

  // Runs `f(*this)` alone, since Python's lock is not held meanwhile.
  template <class F>
  auto use(F const& f) {
    std::scoped_lock const lock(mutex_);
    call_scope const scope(code_->device());
    return f(*this);
  }

  store* operator->() noexcept { return &store_; }

  void append(void const* kernel, u64 count, appended_type type, parameters const& values) {
    store_.append(count, type, [&](append_plan const& plan) {
      start_kernel(kernel, looping_blocks_for(plan.count), block_threads, 0, stream_, {&plan},
                   values);
    });
  }

  // A pass over the pages, or with a count, over that many handles.
  void pass(void const* kernel, std::optional<u64> count, bool erasing, parameters const& values) {
    pass_plan const plan = store_.begin_pass(erasing);
    start_kernel(kernel, count ? blocks_for(*count) : plan.blocks, block_threads, 0, stream_,
                 {&plan}, values);
    store_.end_pass(plan, erasing);
  }

  u64 count(type_record const* type) {
    return ordered_ && type == nullptr ? store_.length() : store_.count(type);
  }

  // A pool's come by address, so that the arrays of successive calls line up.
  handle_buffer snapshot(type_record const* type) {
    handle_buffer listed = store_.snapshot(type);
    if (ordered_ || listed.count == 0) return listed;
    auto sorted = std::make_shared<device_buffer>(listed.count, sizeof(u64));
    size_t bytes = 0;
    auto const sort = [&](void* scratch) {
      check_cuda(
          cub::DeviceRadixSort::SortKeys(scratch, bytes, listed.memory->as<u64>(),
                                         sorted->as<u64>(), listed.count, 0, 64, stream_.get()),
          "sorting a pool's handles");
    };
    sort(nullptr);
    device_buffer const scratch(bytes, 1);
    sort(scratch.as<void>());
    wait_for(stream_);
    return {sorted, listed.count};
  }

private:
  std::shared_ptr<library> code_;  // outlives the store, whose destructor sweeps
  stream_ref stream_;
  bool ordered_;
  std::mutex mutex_;
  store store_;
};

}  // namespace polyheap::detail::python
