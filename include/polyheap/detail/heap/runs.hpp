// Blocks above the largest size class, which are runs of whole pages.
#pragma once

#include <polyheap/detail/heap/page_pool.hpp>
#include <polyheap/detail/platform/thread.hpp>

namespace polyheap::detail {

// Claims all of [first, first + pages) or none of it, and tags its first and its other pages.
POLYHEAP_FN inline bool try_claim_span(heap_view heap, u32 first, u32 pages, u32 head_tag,
                                       u32 tail_tag) {
  u32 claimed = 0;
  POLYHEAP_DETAIL_ROLLED
  while (claimed < pages && try_claim_page(heap, first + claimed, page_state::tagged(busy_tag)))
    ++claimed;
  if (claimed < pages) {
    POLYHEAP_DETAIL_ROLLED
    for (u32 i = 0; i < claimed; ++i) return_page(heap, first + i, busy_tag);
    return false;
  }
  POLYHEAP_DETAIL_ROLLED
  for (u32 i = 0; i < pages; ++i) {
    u64 const tag = page_state::tagged(i == 0 ? head_tag : tail_tag);
    heap.state_word(first + i).fetch_add(tag - page_state::tagged(busy_tag), relaxed);
    page_set(heap, free_set).remove(first + i);
  }
  return true;
}

POLYHEAP_FN inline bool try_claim_run(heap_view heap, u32 first, u32 pages) {
  if (!try_claim_span(heap, first, pages, run_head_tag, run_tail_tag)) return false;
  atomically(heap.descriptor(first).run_pages).store(pages, relaxed);
  count_used_pages(heap, pages);
  return true;
}

// First fit over every page. The caller holds the run lock.
POLYHEAP_FN inline u32 search_for_run(heap_view heap, u32 pages) {
  heap_state& shared = heap.state();
  for (;;) {
    u32 const stamp = room_stamp(heap, free_set);
    full_fence();
    u32 const limit = atomically(shared.page_limit).load(acquire);
    bool settled = true;
    // A window is checked from its end, so that one page in use skips all that come before it.
    u32 first = lesser(page_set(heap, free_set).pick(limit, 0), limit);
    for (bool from_zero = first == 0;;) {
      if (first + pages > limit) {
        if (from_zero) break;
        first = 0;  // empty pages that are held for cursors are in no set
        from_zero = true;
        continue;
      }
      u32 end = first + pages;
      POLYHEAP_DETAIL_ROLLED
      for (; end > first; --end) {
        page_state const seen = heap.state_of(end - 1);
        if (seen.tag() == busy_tag) settled = false;
        if (seen.tag() != free_tag && !(seen.reclaimable() && reclaim_page(heap, end - 1))) break;
      }
      if (end == first && try_claim_run(heap, first, pages)) return first;
      if (end == first) pause();
      first = end;
    }
    full_fence();
    if (settled && room_stamp(heap, free_set) == stamp) {
      atomically(shared.run_exhausted).store(u64{stamp} << 32 | pages, relaxed);
      return no_page;
    }
  }
}

// The first page of a new run, or no_page.
POLYHEAP_DETAIL_SLOW_PATH u32 take_run(heap_view heap, u32 pages) {
  heap_state& shared = heap.state();
  auto const hopeless = [&] {
    u64 const failure = peek(shared.run_exhausted);
    return failure >> 32 == room_stamp(heap, free_set) && pages >= static_cast<u32>(failure);
  };
  for (u32 waits = 0;; pause(waits++)) {
    if (hopeless()) return no_page;
    if (peek(shared.run_lock) != 0) continue;
    u32 const limit = peek(shared.page_limit);
    u32 first = atomically(shared.frontier).fetch_add(pages, relaxed);
    if (first < limit && pages <= limit - first &&
        heap.state_of(first + pages - 1).tag() == free_tag && try_claim_run(heap, first, pages)) {
      return first;
    }
    if (atomically(shared.run_lock).exchange(1, acquire) != 0) continue;
    u32 const guess = first;
    first = hopeless() ? no_page : search_for_run(heap, pages);
    atomically(shared.frontier)
        .store(first != no_page ? first + pages : lesser(guess, limit), relaxed);
    atomically(shared.run_lock).store(0, release);
    return first;
  }
}

// Frees a run whose `run_pages` the caller has exchanged for 0.
POLYHEAP_DETAIL_SLOW_PATH void return_run(heap_view heap, u32 first, u32 pages) {
  forbid_access(heap.page_start(first), size_t{pages} * page_bytes);
  release_fence();
  POLYHEAP_DETAIL_ROLLED
  for (u32 i = 0; i < pages; ++i) {
    u64 const tag = page_state::tagged(i == 0 ? run_head_tag : run_tail_tag);
    heap.state_word(first + i).fetch_add(page_state::tagged(free_tag) - tag, fenced_release);
  }
  full_fence();
  POLYHEAP_DETAIL_ROLLED
  for (u32 i = 1; i < pages; ++i) page_set(heap, free_set).add(first + i);
  offer_free_page(heap, first);
  count_used_pages(heap, -pages);
}

}  // namespace polyheap::detail
