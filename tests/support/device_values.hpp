// Ways for the host to see what device code did. None of them uses a heap's memory.
#pragma once

#include <polyheap/launch.hpp>

#include <cuda/atomic>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace test {

#if POLYHEAP_CUDA
// Throws unless `status` is success.
void check_cuda(cudaError_t status);
#endif

// Waits for every stream, and leaves recorded faults alone.
void wait_for_device();

// Zeroed device memory.
std::shared_ptr<void> allocate_on_device(std::size_t bytes);

// Waits for every stream, and then copies.
void copy_to_host(void* host, void const* device, std::size_t bytes);

// Zeroed values in device memory. Kernels capture data().
template <class T>
class device_array {
public:
  explicit device_array(std::size_t size)
      : memory_(allocate_on_device(size * sizeof(T))), size_(size) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(size_);
    copy_to_host(static_cast<void*>(values.data()), memory_.get(), size_ * sizeof(T));
    return values;
  }

private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

// A counter as kernels see it.
struct counter_ref {
  std::int64_t* word;

  // Returns the value before. It is relaxed, so that it hides no race from ThreadSanitizer.
  POLYHEAP_FN std::int64_t add(std::int64_t amount = 1) const {
    return cuda::atomic_ref<std::int64_t, cuda::thread_scope_device>(*word).fetch_add(
        amount, cuda::std::memory_order_relaxed);
  }
};

// A number in device memory that starts at 0. Kernels capture ref().
class counter {
public:
  [[nodiscard]] counter_ref ref() const { return {word_.data()}; }

  // Waits for every stream.
  [[nodiscard]] std::int64_t value() const { return word_.to_host().front(); }

private:
  device_array<std::int64_t> word_{1};
};

template <class R, class F>
struct store_result {
  R* results;
  F f;  // last, since a lambda's size differs between host and device

  POLYHEAP_DEVICE void operator()(std::size_t i) const { results[i] = f(i); }
};

// Each `f(i)` for `i` below `count`, computed on the device. R cannot be bool.
template <class R, class F>
std::vector<R> tabulate(std::size_t count, F f) {
  device_array<R> const results(count);
  polyheap::launch(count, store_result<R, F>{results.data(), f});
  return results.to_host();
}

template <class R, class F>
struct store_one_result {
  R* result;
  F f;

  POLYHEAP_DEVICE void operator()(std::size_t /*i*/) const { *result = f(); }
};

// The result of `f()` in one device thread.
template <class R, class F>
R evaluate(F f) {
  device_array<R> const slot(1);
  polyheap::launch(1, store_one_result<R, F>{slot.data(), f});
  R result{};
  copy_to_host(static_cast<void*>(&result), static_cast<void const*>(slot.data()), sizeof(R));
  return result;
}

}  // namespace test
