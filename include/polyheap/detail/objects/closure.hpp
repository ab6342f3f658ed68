// How a ph::function keeps and calls its target.
#pragma once

#include <polyheap/detail/objects/device_side.hpp>
#include <polyheap/detail/objects/type_record.hpp>
#include <polyheap/error.hpp>

#include <cuda/std/utility>

namespace polyheap::detail {

template <size_t Bytes>
struct captures {
  u64 words[Bytes > 8 ? (Bytes + 7) / 8 : 1];

  // What follows the captures need not fit.
  template <class F>
  POLYHEAP_DETAIL_INLINE void store(F const& target) {
    cuda::std::memcpy(words, static_cast<void const*>(&target), lesser(sizeof(F), sizeof(words)));
  }
};

// A few words travel in registers. Taking their address would put the caller's copy on the stack.
template <size_t Bytes>
using captures_parameter =
    cuda::std::conditional_t<Bytes <= 32, captures<Bytes>, captures<Bytes> const&>;

template <size_t Bytes, class R, class... Args>
using closure_thunk = R (*)(Args..., captures_parameter<Bytes>, signature_tag<7>);

template <class F, size_t Bytes, class R, class... Args>
struct closure {
  using thunk = closure_thunk<Bytes, R, Args...>;

  // The checks are here because only the kernel's pass sees a lambda's true type.
  POLYHEAP_DEVICE static R call(Args... args, captures_parameter<Bytes> stored,
                                signature_tag<7> /*tag*/) {
    static_assert(!kernel_pass || capture_bytes<F>() <= Bytes,
                  "polyheap: this capture is too large for the ph::function. Capture less, or give "
                  "it more room, as in ph::function<Signature, 64>.");
    static_assert(!kernel_pass || cuda::std::is_trivially_copyable_v<F>,
                  "polyheap: this capture is not trivially copyable, so a ph::function cannot hold "
                  "it. Capture plain values, a handle or an owner's ref().");
    static_assert(!kernel_pass || cuda::std::is_invocable_r_v<R, F const&, Args...>,
                  "polyheap: this target cannot be called with the ph::function's signature. The "
                  "call is const, so a lambda must not be mutable.");
    alignas(F) unsigned char bytes[sizeof(F)];
    cuda::std::memcpy(bytes, stored.words, lesser(sizeof(F), sizeof(stored.words)));
    return static_cast<R>((*reinterpret_cast<F const*>(bytes))(cuda::std::forward<Args>(args)...));
  }

  POLYHEAP_DEVICE static thunk get() { return &call; }

  POLYHEAP_DEVICE static thunk in_kernel(F const& /*target*/) { return get(); }

  POLYHEAP_DETAIL_PER_IMAGE static thunk on_host([[maybe_unused]] F const& target) {
    if constexpr (cuda::std::is_pointer_v<F>) {
      if (is_host_only(reinterpret_cast<void const*>(target))) {
        throw usage_error(
            "polyheap: a ph::function was given a function's host address, which a kernel cannot "
            "call. Give it ph::device_address<Signature, name>().");
      }
    }
    if constexpr (is_unmarked_lambda<F>()) {
      throw usage_error(
          "polyheap: the host gave a ph::function a lambda that a kernel cannot call. Mark the "
          "lambda POLYHEAP_DEVICE.");
    } else {
      return get_address<thunk, closure>::on_host();
    }
  }
};

}  // namespace polyheap::detail
