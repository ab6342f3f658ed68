/// \file
/// A closure of any type that kernels can call.
#pragma once

#include <polyheap/detail/objects/closure.hpp>

namespace polyheap {

/// Defined only for function types, as in `function<double(double)>`.
template <class Signature, cuda::std::size_t Bytes = 32>
class function;

/// The device's `std::function`: made on the host or in a kernel, and called in a kernel.
///
///     ph::function<double(double)> scale = [k] POLYHEAP_DEVICE(double x) { return k * x; };
///
/// It is trivially copyable, so it can be a capture, a constructor argument or an element of an
/// array. It never allocates: a target of more than `Bytes` bytes, or one that is not trivially
/// copyable, is a compile error. It can be called only on the device, and in the executable or
/// shared library, that it was made for.
template <class R, class... Args, cuda::std::size_t Bytes>
class function<R(Args...), Bytes> {
public:
  /// What a call returns.
  using result_type = R;

  /// An empty function.
  function() = default;

  /// An empty function.
  POLYHEAP_FN function(cuda::std::nullptr_t) noexcept {}

  /// Holds a copy of a lambda, function object or function pointer. A null pointer leaves it empty.
  ///
  /// On the host of the cuda back end a lambda must be marked POLYHEAP_DEVICE or POLYHEAP_FN, and a
  /// pointer must come from device_address(); otherwise it throws usage_error. There, the first use
  /// of each type of target waits as device_address() does.
  template <class F>
    requires(cuda::std::is_class_v<F> || cuda::std::is_function_v<cuda::std::remove_pointer_t<F>>)
  POLYHEAP_DETAIL_PER_IMAGE POLYHEAP_FN function(F const& target) {
    if constexpr (cuda::std::is_function_v<F>) {
      *this = function(&target);
    } else {
      if constexpr (cuda::std::is_pointer_v<F>) {
        if (target == nullptr) return;
      }
      thunk_ = detail::on_this_side<thunk, detail::closure<F, Bytes, R, Args...>>(target);
      captures_.store(target);
    }
  }

  /// Calls the target. Device code only. An empty function stops the kernel with a message.
  POLYHEAP_DETAIL_INLINE R operator()(Args... args) const {
    detail::require_device("calling a ph::function");
    if (thunk_ == nullptr) detail::stop("an empty ph::function was called");
    return thunk_(cuda::std::forward<Args>(args)..., captures_, {});
  }

  /// Whether it has a target.
  POLYHEAP_FN explicit operator bool() const noexcept { return thunk_ != nullptr; }

  /// Whether it is empty.
  POLYHEAP_FN bool operator==(cuda::std::nullptr_t) const noexcept { return thunk_ == nullptr; }

private:
  using thunk = detail::closure_thunk<Bytes, R, Args...>;

  thunk thunk_ = nullptr;
  detail::captures<Bytes> captures_{};
};

}  // namespace polyheap
