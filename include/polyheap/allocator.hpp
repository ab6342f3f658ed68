/// \file
/// A Thrust allocator over a heap.
#pragma once

#include <polyheap/heap.hpp>

#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>

#include <cstddef>
#include <limits>

namespace polyheap {

/// Gives a `thrust::device_vector`, or an algorithm's temporary storage, raw blocks of a heap.
///
///     thrust::device_vector<int, ph::allocator<int>> keys(n, ph::allocator<int>(heap));
///     thrust::sort(thrust::device(ph::allocator<char>(heap)), keys.begin(), keys.end());
///
/// It keeps its heap alive, and grows it as needed.
template <class T>
class allocator {
public:
  /// \cond
  using value_type = T;
  using pointer = thrust::device_ptr<T>;
  using const_pointer = thrust::device_ptr<T const>;
  using reference = thrust::device_reference<T>;
  using const_reference = thrust::device_reference<T const>;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using propagate_on_container_move_assignment = thrust::detail::true_type;
  using propagate_on_container_swap = thrust::detail::true_type;

  template <class U>
  struct rebind {
    using other = allocator<U>;
  };
  /// \endcond

  /// Allocates from the default heap.
  allocator() : allocator(default_heap()) {}

  /// Allocates from `source`. Blocks are freed in the order of `stream`.
  explicit allocator(heap& source, stream_ref stream = {})
      : core_(source.core()), stream_(stream) {}

  /// The same heap and stream, for another type.
  template <class U>
  allocator(allocator<U> const& other) noexcept : core_(other.core_), stream_(other.stream_) {}

  /// Copies. An allocator that has been moved from must still work, so it has no move.
  allocator(allocator const&) noexcept = default;
  allocator& operator=(allocator const&) noexcept = default;  ///< Copies.
  ~allocator() = default;

  /// Room for `count` values, aligned as `cudaMalloc`'s is. Synchronises; throws out_of_memory.
  [[nodiscard]] pointer allocate(size_type count) {
    size_type const bytes =
        count > max_size() ? std::numeric_limits<size_type>::max() : count * sizeof(T);
    return pointer(static_cast<T*>(
        detail::allocate_from_host(*core_, bytes, std::max<size_type>(alignof(T), 256), stream_)));
  }

  /// Frees a block. Does not synchronise.
  void deallocate(pointer block, size_type /*count*/) noexcept {
    detail::free_from_host(*core_, block.get(), stream_);
  }

  /// The largest count whose size can be computed.
  [[nodiscard]] static constexpr size_type max_size() noexcept {
    return std::numeric_limits<size_type>::max() / sizeof(T);
  }

  /// Whether both use the same heap.
  friend bool operator==(allocator const& a, allocator const& b) noexcept {
    return a.core_ == b.core_;
  }

private:
  template <class>
  friend class allocator;

  std::shared_ptr<detail::heap_core> core_;
  stream_ref stream_;
};

}  // namespace polyheap
