// A heap's range of addresses, and the chunks of memory that are mapped into it.
#pragma once

#include <polyheap/detail/heap/heap_table.hpp>
#include <polyheap/detail/platform/host.hpp>

#include <map>
#include <vector>

namespace polyheap::detail {

struct page_span {
  u32 first;
  u32 pages;

  [[nodiscard]] POLYHEAP_FN u32 end() const { return first + pages; }
};

// Not thread-safe. It knows nothing of what pages hold.
class address_space {
public:
  static constexpr u32 granule_pages = address_granule / page_bytes;
  static constexpr u32 most_chunk_pages = (64U << 20) / page_bytes;  // trim frees whole chunks

  // Takes `max_pages`, or as many as the system grants, but at least `least_pages`.
  address_space(u32 least_pages, u32 max_pages, stream_ref stream);
  ~address_space();
  address_space(address_space const&) = delete;
  address_space& operator=(address_space const&) = delete;

  [[nodiscard]] char* base() const noexcept { return base_; }
  [[nodiscard]] u32 max_pages() const noexcept { return max_pages_; }
  [[nodiscard]] size_t metadata_bytes() const noexcept { return metadata_bytes_; }

  // First page to number of pages.
  [[nodiscard]] std::map<u32, u32> const& chunks() const noexcept { return chunks_; }

  // Maps one chunk of about `pages` at the first gap from page `from` on, with its metadata. No
  // pages if the range is used up or the device is full.
  page_span map_chunk(u32 from, u32 pages, stream_ref stream);
  void unmap_chunk(u32 first) noexcept;

  [[nodiscard]] bool device_is_full() const noexcept { return device_is_full_; }

  // CUDA has gone, and the memory with it.
  void abandon() noexcept { base_ = nullptr; }

private:
  [[nodiscard]] static size_t metadata_for(u32 pages) noexcept;
  [[nodiscard]] static size_t granules_for(u32 pages) noexcept;
  bool map_metadata(u32 pages, stream_ref stream);

  char* base_ = nullptr;
  u32 max_pages_;
  bool device_is_full_ = false;
  std::map<u32, u32> chunks_;
  std::vector<size_t> metadata_chunks_;  // sizes, from the base down
  size_t metadata_bytes_ = 0;
};

}  // namespace polyheap::detail
