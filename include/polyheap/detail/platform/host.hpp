// What the host asks of a device. runtime/platform/ has one implementation for each back end.
#pragma once

#include <polyheap/config.hpp>
#include <polyheap/stream.hpp>

#include <array>
#include <bit>
#include <cstring>
#include <memory>

namespace polyheap::detail {

inline constexpr int max_devices = 64;

// Throws a cuda_error that names what is missing where there is no driver or GPU.
int current_device();

int device_count();
void make_current(int device);

// Makes a device current for a scope.
class device_scope {
public:
  explicit device_scope(int device);
  ~device_scope();
  device_scope(device_scope const&) = delete;
  device_scope& operator=(device_scope const&) = delete;

private:
  [[maybe_unused]] int previous_;
  [[maybe_unused]] int device_;
};

// Names a scope in profilers.
class trace_scope {
public:
  explicit trace_scope(char const* name) noexcept;
  ~trace_scope();
  trace_scope(trace_scope const&) = delete;
  trace_scope& operator=(trace_scope const&) = delete;
};

// Within its scope this thread may use streams that are not being captured, even while others are.
class outside_capture {
public:
  outside_capture() noexcept;
  ~outside_capture();
  outside_capture(outside_capture const&) = delete;
  outside_capture& operator=(outside_capture const&) = delete;

private:
  [[maybe_unused]] int previous_mode_ = 0;
};

// The blocks of a library kernel that fill the current device.
u32 resident_blocks();

bool is_capturing(stream_ref stream);
void wait_for(stream_ref stream);
void wait_for_device();

// Asynchronous, between any two kinds of memory. Ordinary host memory may be reused at once.
void copy_bytes(void* to, void const* from, size_t bytes, stream_ref stream);
void zero_bytes(void* first, size_t bytes, stream_ref stream);

template <class T>
void write_to_device(T* to, T const& value, stream_ref stream) {
  copy_bytes(static_cast<void*>(to), static_cast<void const*>(&value), sizeof(T), stream);
}

template <class T>
T read_from_device(T const* from, stream_ref stream) {
  T value;
  copy_bytes(&value, from, sizeof(T), stream);
  wait_for(stream);
  return value;
}

// Device memory outside any heap. Freeing it waits for the device.
class device_buffer {
public:
  device_buffer() = default;
  device_buffer(size_t count, size_t element_bytes);

  template <class T>
  [[nodiscard]] T* as() const noexcept {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] size_t bytes() const noexcept { return memory_ ? bytes_ : 0; }

private:
  struct freer {
    void operator()(void* memory) const noexcept;
  };
  std::unique_ptr<void, freer> memory_;
  size_t bytes_ = 0;
};

// Device memory for the work of one stream, in whose order it is allocated and freed. Some is kept
// for the next call, which makes it cheap. It cannot be shared with another process.
class scratch_buffer {
public:
  scratch_buffer() = default;
  scratch_buffer(size_t count, size_t element_bytes, stream_ref stream);

  template <class T>
  [[nodiscard]] T* as() const noexcept {
    return static_cast<T*>(memory_.get());
  }

private:
  struct freer {
    void operator()(void* memory) const noexcept;
    stream_ref::native_type stream;
  };
  std::unique_ptr<void, freer> memory_;
};

// Host memory that the device copies to and from at full speed.
void* allocate_pinned(size_t bytes);
void free_pinned(void* memory) noexcept;

// Both are asynchronous and work in place, in device memory. The sort is stable.
void sort_by_key(u32* keys, u64* values, u64 count, u32 key_bits, stream_ref stream);
void exclusive_sum(u64* values, u64 count, stream_ref stream);

// Zeroed host memory that kernels write to. Pinning is slow, so the blocks are recycled.
class mailbox {
public:
  explicit mailbox(size_t bytes);
  ~mailbox();
  mailbox(mailbox const&) = delete;
  mailbox& operator=(mailbox const&) = delete;

  template <class T>
  [[nodiscard]] T* as() const noexcept {
    return static_cast<T*>(memory_);
  }

  template <class T>
  [[nodiscard]] T read() const noexcept {
    std::array<unsigned char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), memory_, sizeof(T));
    return std::bit_cast<T>(bytes);
  }

private:
  void* memory_ = nullptr;
  size_t bytes_;
};

}  // namespace polyheap::detail
