/// \file
/// An array of values that many device threads add to at once.
#pragma once

#include <polyheap/concurrent_vector_ref.hpp>
#include <polyheap/detail/algorithms/pass.hpp>
#include <polyheap/detail/containers/value_store.hpp>

#include <thrust/device_ptr.h>

#include <bit>
#include <vector>

namespace polyheap {
namespace detail {

template <class T>
struct gather_body {
  POLYHEAP_DEVICE static void run(pass_plan plan, value_array* array) {
    visit_objects<spilled<T>>(plan, [&](spilled<T> const& cell) {
      ::new (static_cast<void*>(static_cast<T*>(array->values) + take_index(array->tickets)))
          T(cell.value);
    });
  }
};

}  // namespace detail

/// A move-only owner of contiguous values, which kernels add to through ref().
///
/// No capacity need be guessed. Values that do not fit spill into the heap, and the next host call
/// that synchronises makes them contiguous again, which invalidates pointers and iterators. Such a
/// call also throws the heap's recorded faults. One that was moved from is empty.
template <class T>
class concurrent_vector {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 256,
                "polyheap: a concurrent_vector moves its values byte by byte, so they must be "
                "trivially copyable, and aligned to at most 256 bytes. Keep objects with virtual "
                "functions in an object_vector or object_pool.");

public:
  using value_type = T;                    ///< The type of the values.
  using size_type = std::size_t;           ///< Counts are 64-bit.
  using iterator = thrust::device_ptr<T>;  ///< A Thrust device iterator.

  /// An empty vector on the default heap and the legacy stream.
  concurrent_vector() : concurrent_vector(default_heap()) {}

  /// An empty vector on the default heap.
  explicit concurrent_vector(stream_ref stream) : concurrent_vector(default_heap(), stream) {}

  /// An empty vector, which spills into `source`.
  explicit concurrent_vector(heap& source, stream_ref stream = {})
      : spill_(source, stream, detail::bin_kind::pool_object) {}

  /// A copy of `values`. Synchronises.
  explicit concurrent_vector(std::vector<T> const& values, heap& source = default_heap(),
                             stream_ref stream = {})
      : concurrent_vector(source, stream) {
    detail::device_scope const scope(spill_.device());
    array().assign(values.data(), values.size());
  }

  /// The number of values. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE size_type size() const {
    auto const spill = spill_.use();
    size_type const spilled = spill->count(nullptr);
    size_type const count = array().make_room_for(spilled);
    if (spilled != 0) {
      detail::pass_plan const plan = spill->begin_pass(false);
      detail::run_blocks<detail::gather_body<T>>(stream(), plan.blocks, plan, array().on_device());
      spill->end_pass(plan, false);
      spill->clear();
      detail::wait_for(stream());
    }
    return count;
  }

  /// Whether size() is 0. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE bool empty() const { return size() == 0; }

  /// How many values fit before they spill. Does not synchronise.
  [[nodiscard]] size_type capacity() const noexcept { return array_ ? array_->capacity() : 0; }

  /// Makes capacity() at least `count`, so that push_back() cannot fail below it. Synchronises.
  POLYHEAP_DETAIL_PER_IMAGE void reserve(size_type count) {
    static_cast<void>(size());
    detail::device_scope const scope(spill_.device());
    array().reserve(count);
  }

  /// Removes all values and keeps the capacity. Does not synchronise.
  POLYHEAP_DETAIL_PER_IMAGE void clear() {
    auto const spill = spill_.use();
    spill->clear();
    array().clear();
  }

  /// The values, in device memory. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE T* data() const {
    static_cast<void>(size());
    return static_cast<T*>(array_->values());
  }

  /// The first value. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE iterator begin() const { return iterator(data()); }

  /// Past the last value. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE iterator end() const {
    size_type const count = size();
    return iterator(static_cast<T*>(array_->values()) + count);
  }

  /// A copy on the host. `T` needs no default constructor. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE std::vector<T> to_host() const {
    std::vector<T> values(size(), std::bit_cast<T>(std::array<std::byte, sizeof(T)>{}));
    detail::device_scope const scope(spill_.device());
    detail::copy_bytes(static_cast<void*>(values.data()), array_->values(),
                       values.size() * sizeof(T), stream());
    detail::wait_for(stream());
    return values;
  }

  /// A view for kernels on the vector's stream. From then on, each polyheap::launch() leaves
  /// headroom for a value from every thread. Does not synchronise.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE concurrent_vector_ref<T> ref() const {
    auto const spill = spill_.use();
    return {array().share(), spill->share()};
  }

  /// The Thrust execution policy for the vector's stream.
  [[nodiscard]] auto policy() const { return detail::thrust_policy(stream()); }

  /// The stream that orders the vector's work.
  [[nodiscard]] stream_ref stream() const noexcept { return spill_.stream(); }

private:
  detail::value_store& array() const {
    if (!array_)
      array_ = std::make_unique<detail::value_store>(spill_.shared_core(), stream(), sizeof(T));
    return *array_;
  }

  detail::store_owner spill_;
  mutable std::unique_ptr<detail::value_store> array_;
};

}  // namespace polyheap
