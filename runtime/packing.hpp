// What the runtime's census, builder and compaction share.
#pragma once

#include <polyheap/detail/packing/address_index.hpp>
#include <polyheap/detail/packing/transfer.hpp>
#include <polyheap/detail/platform/kernel.hpp>

#include <optional>
#include <span>

#include "store.hpp"

namespace polyheap::detail {

// Runs a kernel that shares `count` items by for_each_index().
template <class Body, class... Args>
void run_over(u64 count, stream_ref stream, Args const&... args) {
  if (count != 0) run_blocks<Body>(stream, looping_blocks_for(count), count, args...);
}

template <class T>
scratch_buffer copy_to_scratch(std::span<T const> values, stream_ref stream) {
  scratch_buffer copy(values.size(), sizeof(T), stream);
  copy_bytes(copy.as<void>(), static_cast<void const*>(values.data()), values.size_bytes(), stream);
  return copy;
}

// Synchronises.
template <class T>
std::vector<T> read_array(T const* array, size_t count, stream_ref stream) {
  std::vector<T> values(count);
  copy_bytes(values.data(), array, count * sizeof(T), stream);
  wait_for(stream);
  return values;
}

inline scratch_buffer zeroed_scratch(size_t count, size_t element_bytes, stream_ref stream) {
  scratch_buffer zeros(count, element_bytes, stream);
  if (count != 0) zero_bytes(zeros.as<void>(), count * element_bytes, stream);
  return zeros;
}

// The records of a schema's classes, in device memory.
struct class_records {
  type_record const* const* records;
  u32 count;

  // `count` if it is not there.
  POLYHEAP_DEVICE u32 find(type_record const* type) const {
    u32 index = 0;
    while (index < count && records[index] != type) ++index;
    return index;
  }
};

class class_table {
public:
  explicit class_table(object_group const& group);
  [[nodiscard]] class_records records() const noexcept {
    return {memory_.as<type_record const*>(), count_};
  }

private:
  u32 count_;
  scratch_buffer memory_;
};

// Where kernels leave the first problem that they meet.
class problem_box {
public:
  explicit problem_box(stream_ref stream)
      : stream_(stream), memory_(zeroed_scratch(1, sizeof(packing_report), stream)) {}

  [[nodiscard]] packing_report* get() const noexcept { return memory_.as<packing_report>(); }

  // Synchronises.
  [[nodiscard]] std::optional<packing_report> read() const {
    packing_report const met = read_from_device(get(), stream_);
    return met.problem != packing_problem::none ? std::optional(met) : std::nullopt;
  }

private:
  stream_ref stream_;
  scratch_buffer memory_;
};

// A null type stands for a vector's handle that names none of its objects.
[[noreturn]] void throw_unlisted(object_group const& group, type_record const* type,
                                 type_record const* owner = nullptr);

// An address_index with its memory. It finds nothing until it is filled.
class owned_index {
public:
  owned_index() = default;
  owned_index(void* const* objects, u64 count, stream_ref stream);

  // Does not synchronise.
  void fill(stream_ref stream) const;

  [[nodiscard]] address_index get() const noexcept { return index_; }

private:
  u64 count_ = 0;
  scratch_buffer slots_;
  address_index index_{};
};

// Cuts rows into pieces. `transfer(type, range, buffer)` moves one between objects and buffer, and
// returns which of its columns are there. Then it does the same for the elements of its vectors.
using piece_transfer =
    std::function<std::vector<unsigned char>(row_type const&, row_range, piece_buffer)>;
void for_each_piece(row_type const& type, row_range rows, stream_ref stream,
                    piece_transfer const& transfer);

// The same for an array of rows in device memory.
void for_each_piece(row_type const& type, void const* array, u64 count, stream_ref stream,
                    piece_transfer const& transfer);

inline constexpr u64 links_per_piece = max_piece_bytes / sizeof(u64);

inline char* cells_of(column const& of, piece_buffer buffer) {
  return buffer.first + of.bytes_before * buffer.stride;
}

struct census::impl {
  impl(object_group const& of, outside_links links_outside) : group(of), outside(links_outside) {}

  [[nodiscard]] void** object_at(u64 number) const noexcept { return objects.as<void*>() + number; }

  // Lists objects of a container by class. Given `order`, it writes there a link to each.
  void add_sorted(u32 container, void* const* addresses, u64 count, u64 first, u64* order);
  void add_owned(u64 roots);
  void finish(u64 roots);
  void need_index();

  // Runs each class's relink kernel with the rule of `plan`.
  void relink(relink_plan plan) const;

  [[nodiscard]] piece_transfer packer(std::string const& what, piece_sink const& sink) const;

  object_group const& group;
  outside_links outside;
  std::vector<u64> rows =
      std::vector<u64>(size_t{group.container_count() + 1} * group.class_count());
  table_layout layout{0, {}};
  scratch_buffer objects;
  std::vector<scratch_buffer> orders = std::vector<scratch_buffer>(group.container_count());
  owned_index index;
  problem_box problems{group.stream()};
};

}  // namespace polyheap::detail
