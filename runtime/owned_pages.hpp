// Kernels over a container's pages that run no user code.
#pragma once

#include <polyheap/detail/containers/store.hpp>

#include <vector>

namespace polyheap::detail {

struct object_tally {
  u64 objects;  // that a pass would visit
  u64 taken;    // slots, whatever is in them
};

// A type as a container holds it. With a null record, all its types.
struct element_type {
  type_record const* record;
  u32 base_offset = 0;
};

// Each call but fill_pages() synchronises the stream.
struct owned_pages {
  owner_view view;
  stream_ref stream;

  [[nodiscard]] object_tally tally(type_record const* type, u32 blocks) const;

  // Pointers to the whole objects of one type, or to the Base of every object.
  [[nodiscard]] handle_buffer list(type_record const* type, u32 blocks) const;

  // Opens pages until the type has `pages`, and then makes it keep them. Returns how many it lacks.
  [[nodiscard]] u32 keep_pages(element_type type, u32 pages) const;

  // Opens `count` pages with every slot taken and newborn, and lists them in device memory. It
  // lists no_page where the heap has none free, and the first `most_holes` times if the type has
  // holes to fill.
  void fill_pages(element_type type, u32* listed, u32 count, u32 most_holes) const;

  // Takes up to `count` slots for the host to fill, and returns them in falling order of address.
  [[nodiscard]] std::vector<char*> take_slots(element_type type, u32 count) const;

  void return_slots(std::vector<char*> const& slots) const;

  // The container must have no pages left.
  void free_bins() const;
};

}  // namespace polyheap::detail
