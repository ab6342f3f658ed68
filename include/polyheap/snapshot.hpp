/// \file
/// A range of handles that a container made at one moment.
#pragma once

#include <polyheap/detail/containers/store.hpp>
#include <polyheap/handle_iterator.hpp>

#include <cuda/std/span>

#include <cstddef>

namespace polyheap {

/// The result of `objects()` and `of<T>()`: handles in device memory, for Thrust or a kernel.
///
/// It owns the handles and not the objects, and later births and deaths do not change it. Copies
/// share the handles. Keep it in a variable: two calls of `objects()` give two unrelated ranges.
template <class T>
class snapshot {
public:
  using value_type = handle<T>;         ///< What the iterators point to.
  using iterator = handle_iterator<T>;  ///< A Thrust device iterator.

  /// An empty range.
  snapshot() = default;

  /// \cond
  explicit snapshot(detail::handle_buffer handles) noexcept : handles_(std::move(handles)) {}
  /// \endcond

  [[nodiscard]] iterator begin() const { return iterator(data()); }         ///< The first handle.
  [[nodiscard]] iterator end() const { return iterator(data() + size()); }  ///< Past the last.
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }  ///< Whether it has none.

  /// The number of handles.
  [[nodiscard]] std::size_t size() const noexcept { return handles_.memory ? handles_.count : 0; }

  /// A view for kernels, valid while a copy of this snapshot lives.
  [[nodiscard]] cuda::std::span<handle<T>> ref() const noexcept { return {data(), size()}; }

private:
  [[nodiscard]] handle<T>* data() const noexcept {
    return handles_.memory ? handles_.memory->template as<handle<T>>() : nullptr;
  }

  detail::handle_buffer handles_;
};

}  // namespace polyheap
