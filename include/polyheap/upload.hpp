/// \file
/// Host arrays as constructor arguments of device objects.
#pragma once

#include <polyheap/detail/objects/arguments.hpp>
#include <polyheap/detail/platform/replicated_buffer.hpp>
#include <polyheap/local_vector.hpp>

#include <cstddef>
#include <initializer_list>
#include <ranges>
#include <span>

namespace polyheap {

/// The result of upload(): a copy of a host array on the device that was current. It can be passed
/// to any number of constructors, and is copied again for those that run on another device. The
/// destructor waits for the device.
template <class T>
class uploaded {
  static_assert(std::is_trivially_copyable_v<T>,
                "polyheap: ph::upload copies its elements to the device byte by byte, so they must "
                "be trivially copyable.");

public:
  /// Copies `values`, and waits for that copy alone.
  explicit uploaded(std::span<T const> values) : buffer_(values.data(), values.size(), sizeof(T)) {}

  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept { return buffer_.bytes() / sizeof(T); }

  /// The device address of the elements.
  [[nodiscard]] T const* data() const noexcept { return static_cast<T const*>(buffer_.original()); }

private:
  friend detail::courier<uploaded>;
  detail::replicated_buffer buffer_;
};

/// Sends a `std::vector`, span or array to a constructor, where it arrives as a local_vector in the
/// object's heap. It is an argument for `emplace`, `emplace_back` and make_device_object(), and
/// makes that call synchronise.
///
///     struct Table {
///       POLYHEAP_FN explicit Table(ph::local_vector<float> v) : values(cuda::std::move(v)) {}
///       ph::local_vector<float> values;
///     };
///     auto table = ph::make_device_object<Table>(ph::upload(host_values));
template <std::ranges::contiguous_range Range>
[[nodiscard]] uploaded<std::ranges::range_value_t<Range>> upload(Range const& values) {
  return uploaded<std::ranges::range_value_t<Range>>(
      {std::ranges::data(values), std::ranges::size(values)});
}

/// upload() of a list in braces.
template <class T>
[[nodiscard]] uploaded<T> upload(std::initializer_list<T> values) {
  return uploaded<T>({values.begin(), values.size()});
}

/// \cond
template <class T>
struct detail::courier<uploaded<T>> {
  struct sent {
    T const* first;
    size_t count;
  };
  using received = local_vector<T>;
  static constexpr bool lends_memory = true;

  static sent send(uploaded<T> const& values) {
    return {static_cast<T const*>(values.buffer_.on_current_device()), values.size()};
  }
  static size_t heap_bytes(uploaded<T> const& values) { return values.size() * sizeof(T); }
  POLYHEAP_FN static received receive(sent values, heap_view heap) {
    return received(values.first, values.first + values.count, heap_ref(heap));
  }
};
/// \endcond

}  // namespace polyheap
