/// \file
/// Streams, which order work. On the cpu back end all work is done before its call returns.
#pragma once

#include <polyheap/config.hpp>

#include <concepts>
#include <memory>

struct CUstream_st;

namespace polyheap {

/// A stream that someone else owns. The default is CUDA's legacy stream, as in Thrust.
class stream_ref {
public:
  /// The same type as `cudaStream_t`.
  using native_type = ::CUstream_st*;

  constexpr stream_ref() noexcept = default;

  /// Refers to a `cudaStream_t`.
  constexpr stream_ref(native_type native) noexcept : native_(native) {}

  /// Refers to a polyheap::stream, a `cuda::stream_ref` or the like.
  template <class Stream>
    requires requires(Stream const& stream) {
      { stream.get() } -> std::same_as<native_type>;
    }
  constexpr stream_ref(Stream const& stream) noexcept : native_(stream.get()) {}

  /// The `cudaStream_t`.
  [[nodiscard]] constexpr native_type get() const noexcept { return native_; }

  /// Whether both are the same stream.
  friend constexpr bool operator==(stream_ref a, stream_ref b) noexcept {
    return a.native_ == b.native_;
  }

private:
  native_type native_ = nullptr;
};

/// A new stream of the current device, which does not wait for the legacy stream.
class stream {
public:
  stream();

  /// The `cudaStream_t`.
  [[nodiscard]] stream_ref::native_type get() const noexcept { return native_.get(); }

  /// Waits for the stream's work. Synchronises.
  void synchronize() const;

private:
  struct closer {
    void operator()(stream_ref::native_type native) const noexcept;
  };
  std::unique_ptr<::CUstream_st, closer> native_;
};

}  // namespace polyheap
