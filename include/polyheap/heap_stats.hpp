/// \file
/// What a heap holds.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

namespace polyheap {

/// The live objects of one type, whoever owns them.
struct type_stats {
  std::string name;              ///< As the compiler spells it; "(raw blocks)" for allocate()'s.
  std::size_t live_objects = 0;  ///< Retired objects count until they are destroyed.
  std::size_t live_bytes = 0;    ///< `sizeof` for objects; the size class for raw blocks.
};

/// The result of heap::stats().
struct heap_stats {
  std::size_t live_objects = 0;     ///< Objects and raw blocks.
  std::size_t live_bytes = 0;       ///< The sum over `by_type`.
  std::size_t free_bytes = 0;       ///< In whole pages, which any type or size can use.
  std::size_t mapped_bytes = 0;     ///< All pages that have memory. `max_bytes` limits this.
  std::size_t metadata_bytes = 0;   ///< Memory for the heap's own bookkeeping, beside the pages.
  std::size_t max_bytes = 0;        ///< How far the heap may grow.
  std::vector<type_stats> by_type;  ///< Most bytes first.
};

/// Prints a table.
std::ostream& operator<<(std::ostream& out, heap_stats const& stats);

}  // namespace polyheap
