#include "address_space.hpp"

#include <polyheap/error.hpp>

#include "platform/memory.hpp"
#include "text.hpp"

namespace polyheap::detail {

size_t address_space::metadata_for(u32 pages) noexcept {
  return align_up<size_t>(sizeof(heap_state) + divide_up(pages, group_pages) * sizeof(page_group),
                          address_granule);
}

size_t address_space::granules_for(u32 pages) noexcept {
  return align_up<size_t>(size_t{pages} * page_bytes, address_granule);
}

address_space::address_space(u32 least_pages, u32 max_pages, stream_ref stream)
    : max_pages_(max_pages) {
  for (;; max_pages_ = std::max(max_pages_ / 2, least_pages)) {
    size_t const below = metadata_for(max_pages_);
    if (char* const first = reserve_addresses(below + granules_for(max_pages_))) {
      base_ = first + below;
      if (map_metadata(0, stream)) return;
      release_addresses(first, below + granules_for(max_pages_));
      throw out_of_memory("polyheap: the device has no memory left for a new heap.");
    }
    if (max_pages_ == least_pages) {
      throw out_of_memory("polyheap: there is no free address range for a heap of " +
                          spell_bytes(u64{least_pages} * page_bytes) + ".");
    }
  }
}

address_space::~address_space() {
  if (base_ == nullptr) return;
  while (!chunks_.empty()) unmap_chunk(chunks_.begin()->first);
  char* first = base_;
  for (size_t const bytes : metadata_chunks_) unmap_memory(first -= bytes, bytes);
  size_t const below = metadata_for(max_pages_);
  release_addresses(base_ - below, below + granules_for(max_pages_));
}

bool address_space::map_metadata(u32 pages, stream_ref stream) {
  if (metadata_for(pages) <= metadata_bytes_) return true;
  size_t const more = metadata_for(pages) - metadata_bytes_;
  if (!map_zeroed_memory(base_ - metadata_bytes_ - more, more, stream)) return false;
  metadata_chunks_.push_back(more);
  metadata_bytes_ += more;
  return true;
}

page_span address_space::map_chunk(u32 from, u32 pages, stream_ref stream) {
  u32 first = align_up(from, granule_pages);
  auto next = chunks_.upper_bound(first);
  if (next != chunks_.begin()) --next;
  for (; next != chunks_.end() && next->first <= first; ++next) {
    first = std::max(first, align_up(next->first + next->second, granule_pages));
  }
  u32 const end = next != chunks_.end() ? next->first : max_pages_;
  if (first >= end) return {};

  for (pages = std::min(align_up(std::min(pages, most_chunk_pages), granule_pages), end - first);;
       pages = align_up(pages / 2, granule_pages)) {
    device_is_full_ = !map_metadata(first + pages, stream) ||
                      !map_memory(base_ + size_t{first} * page_bytes, granules_for(pages));
    if (!device_is_full_) break;
    if (pages <= granule_pages) return {};
  }
  chunks_.emplace(first, pages);
  return {first, pages};
}

void address_space::unmap_chunk(u32 first) noexcept {
  unmap_memory(base_ + size_t{first} * page_bytes, granules_for(chunks_.extract(first).mapped()));
}

}  // namespace polyheap::detail
