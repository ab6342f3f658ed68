// How the warps of a kernel walk a container's pages, and the objects in them.
#pragma once

#include <polyheap/detail/objects/typed_bins.hpp>

namespace polyheap::detail {

// A container, as its kernels and refs pass it.
struct owner_view {
  heap_view heap;
  owner_state* owner;
};

// Joins the container's activity, or starts it, and returns its extent. The whole block calls this
// before it runs any user code.
POLYHEAP_DETAIL_INLINE u32 join_activity(owner_state& owner, phase now) {
  struct joined {
    u32 extent;
  };
  joined& shared = block_shared<joined>();
  if (thread_in_block() == 0) {
    activity seen{peek(owner.current)};
    activity const started = activity::of(now, peek(owner.counts.entries));
    if (seen.now() != now &&
        atomically(owner.current).compare_exchange_strong(seen.word, started.word, relaxed))
      seen = started;
    shared.extent = seen.extent();
  }
  sync_block();
  return shared.extent;
}

// Some bitmap words of one page.
struct page_part {
  bin* home;
  u32 page;
  u32 first_word;
  u32 end_word;

  // Part `part` of 2^log2_parts.
  POLYHEAP_FN static page_part of(heap_view heap, directory_entry listed, u32 part,
                                  u32 log2_parts) {
    bin& home = heap.bin_at(listed.tag);
    u32 const words = words_for(home.capacity);
    return {&home, listed.page, part * words >> log2_parts, (part + 1) * words >> log2_parts};
  }
};

// Gives each warp of the grid parts of pages, cut finely enough to use every warp.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class F>
POLYHEAP_DETAIL_INLINE void for_each_part(owner_view view, u32 extent, F&& f) {
  if (extent == 0) return;
  constexpr u32 fewest_parts = warp_lanes == 1 ? 1 : max_page_words / warp_lanes;
  auto const warps = static_cast<u32>(warp_count());
  u32 const log2_parts =
      floor_log2(lesser(greater(warps / extent, fewest_parts), u32{max_page_words}));
  for (auto unit = static_cast<u32>(warp_index()); unit < extent << log2_parts; unit += warps) {
    directory_entry const listed = view.owner->entry(unit >> log2_parts);
    if (listed.tag != 0)
      f(page_part::of(view.heap, listed, unit & low_mask(log2_parts), log2_parts));
  }
}

// Calls `f(word, present)` in every lane, with consecutive words of the part in consecutive lanes.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class F>
POLYHEAP_DETAIL_INLINE void for_each_word(page_part part, F&& f) {
  for (u32 first = part.first_word; first < part.end_word; first += warp_lanes) {
    u32 const word = first + lane_group::lane();
    f(word, word < part.end_word);
    if (warp_lanes != 1) break;  // a part has no more words than a GPU's warp has lanes
  }
}

// Each lane has the `bits` of one word, as for_each_word() deals them. Deals the set bits out
// again, so that all lanes have work however sparse they are, and calls `f(slot index, rank)`.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class F>
POLYHEAP_DETAIL_INLINE void for_each_set_bit(u32 word, u32 bits, F&& f) {
  lane_group const warp = lane_group::warp();
  u32 const lane = lane_group::lane();
  u32 const through = warp_running_sum(count_bits(bits));
  u32 const total = warp.broadcast(through, warp_lanes - 1);
  bool const gapless = warp.ballot(bits != low_mask(total - lesser(total, lane * 32))) == 0;
  u32 const first_slot = (word - lane) * 32;
  for (u32 rank = lane; rank - lane < total; rank += warp_lanes) {
    u32 slot = rank;
    if (!gapless) {
      u32 holder = 0;
      for (u32 step = warp_lanes / 2; step != 0; step /= 2) {
        if (warp.broadcast(through, holder + step - 1) <= rank) holder += step;
      }
      u32 const held = warp.broadcast(bits, holder);
      u32 const before = warp.broadcast(through, holder) - count_bits(held);
      slot = rank < total ? holder * 32 + nth_bit(held, rank - before) : 0;
    }
    if (rank < total) f(first_slot + slot, rank);
    warp.sync();
  }
}

POLYHEAP_DETAIL_INLINE u32 visible_bits(heap_view heap, page_part part, u32 word, bool present) {
  return present ? page_marks::visible(
                       peek(page_marks(heap, part.page, part.home->capacity).life[word]))
                 : 0;
}

// Calls `f(address)` for each object of the part that passes visit, `offset` bytes into its slot.
POLYHEAP_DETAIL_CALLS_USER_CODE
template <class F>
POLYHEAP_DETAIL_INLINE void for_each_visible(heap_view heap, page_part part, u32 offset, F&& f) {
  char* const first = heap.page_start(part.page) + offset;
  u32 const slot_bytes = part.home->slot_bytes;
  for_each_word(part, [&](u32 word, bool present) {
    for_each_set_bit(word, visible_bits(heap, part, word, present),
                     [&](u32 index, u32 /*rank*/) { f(first + size_t{index * slot_bytes}); });
  });
}

}  // namespace polyheap::detail
