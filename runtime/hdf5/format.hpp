// What the writer and the reader agree on. docs/checkpoints.md describes the format.
#pragma once

#include "library.hpp"

#include <polyheap/detail/checkpoint/entry.hpp>

#include <optional>
#include <vector>

namespace polyheap::detail::hdf5 {

inline constexpr u64 format_version = 1;

// Of objects in a file, and of rows in a dataset. No device has the memory for more.
inline constexpr u64 max_count = u64{1} << 40;

namespace attribute {
inline constexpr char const* format = "polyheap_format";
inline constexpr char const* complete = "complete";
inline constexpr char const* object_count = "object_count";
inline constexpr char const* kind = "kind";
inline constexpr char const* count = "count";
inline constexpr char const* first_id = "first_id";
}  // namespace attribute

namespace group_kind {
inline constexpr char const* pool = "pool";
inline constexpr char const* vector = "vector";
inline constexpr char const* value = "value";
inline constexpr char const* array = "array";
}  // namespace group_kind

// No entry or class has a name that starts with a dot.
inline constexpr char const* owned_group = ".owned";
inline constexpr char const* order_dataset = ".order";

// The column of a row that is one leaf. As an entry, such a table is just that column's dataset.
inline constexpr char const* only_column = "value";

// The rows of a dataset. None for a single value, whose dataset has no dimension for them.
using row_count = std::optional<u64>;

std::vector<hsize_t> dimensions(column const& of, row_count rows);

id memory_type(column const& of);

// A dataset's attribute `kind`. Empty for numbers, which have none.
std::string kind_name(column const& of);

// The links or lengths in one row of a column.
inline u64 cells_per_row(column const& of) { return of.bytes / sizeof(u64); }

// A vector's order, as a table with only one column.
row_type const& order_rows();

// A string is an array of bytes, and an array of strings is like one of local_vector.
row_type const& string_rows();
row_type const& strings_rows();

// Throws usage_error for a name or a type that a file cannot have.
void check_entries(object_group const& group, std::vector<checkpoint_entry> const& entries);

// Calls `copy(offset in the rows, offset in the column, bytes)` for all of a column's bytes.
template <class Copy>
void for_each_span(std::vector<leaf_span> const& spans, u32 column, size_t row_bytes, u64 rows,
                   Copy const& copy) {
  std::vector<leaf_span> own;
  for (leaf_span const& span : spans)
    if (span.column == column) own.push_back(span);
  if (own.size() == 1 && own.front().bytes == row_bytes) return copy(0, 0, rows * row_bytes);
  size_t packed = 0;
  for (u64 row = 0; row < rows; ++row) {
    for (leaf_span const& span : own) {
      copy(row * row_bytes + span.offset, packed, span.bytes);
      packed += span.bytes;
    }
  }
}

// How many rows of a column to handle at a time on the host.
u64 rows_per_step(column const& of);

}  // namespace polyheap::detail::hdf5
