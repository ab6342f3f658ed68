// One thread reserves slots for its group: at its cursor's page, or else at a page that it finds.
#pragma once

#include <polyheap/detail/heap/owner.hpp>
#include <polyheap/detail/heap/page_pool.hpp>
#include <polyheap/detail/platform/thread.hpp>

namespace polyheap::detail {

// How a request chooses its pages.
enum class placing : unsigned char {
  anywhere,
  compact,   // passes will walk the pages, so few and low ones are better
  in_a_row,  // only the untouched end of a page will do, and only if the bin has no holes to fill
};

// What the fast path knows of a bin without reading it.
struct bin_view {
  u32 tag;
  u32 slot_bytes;
  u32 capacity;
  unsigned short spread = 0;  // how many cursors may open pages; 0 leaves that to the bin's history
  placing style = placing::anywhere;

  POLYHEAP_FN static bin_view of_class(u32 size_class) {
    u32 const bytes = class_bytes(size_class);
    return {fixed_bin_tag(size_class), bytes, small_quotient(page_bytes, bytes)};
  }
  POLYHEAP_FN static constexpr bin_view fixed(u32 index) {
    u32 const bytes = fixed_bin_bytes(index);
    return {fixed_bin_tag(index), bytes, page_bytes / bytes};
  }
};

inline constexpr u32 compact_cursors = 96;  // the first of a bin's; rows of slots use the others

// A hint at a page with room. `stride` is the mean distance between its free slots, in sixteenths,
// so that groups with consecutive tickets look in different parts of the bitmap. While a cursor is
// `changing`, one running thread is finding its next page and the others wait for that.
struct cursor {
  static constexpr u32 none = 0;
  static constexpr u32 changing = 1U << 8;
  static constexpr u32 dense = 16;

  u32 word;

  POLYHEAP_FN static constexpr cursor at(u32 page, u32 stride) { return {page << 8 | stride}; }
  POLYHEAP_FN constexpr u32 page() const { return word >> 8; }
  POLYHEAP_FN constexpr u32 stride() const { return word & 255; }
  POLYHEAP_FN constexpr bool has_page() const { return stride() != 0; }
};

// The right to `slots` clear bits of a page, best looked for from `position` on.
struct grant {
  cursor source;
  unsigned short slots;
  unsigned short position;

  POLYHEAP_FN static constexpr grant of(cursor source, u32 slots, u32 position) {
    return {source, static_cast<unsigned short>(slots), static_cast<unsigned short>(position)};
  }
};

POLYHEAP_DETAIL_INLINE u32 room_in(page_state seen, bin_view home) {
  if (home.style == placing::in_a_row && seen.ticket() != seen.used()) return 0;
  return seen.tag() == home.tag && seen.used() < home.capacity ? home.capacity - seen.used() : 0;
}

POLYHEAP_DETAIL_INLINE grant grant_from(page_state seen, bin_view home, cursor source, u32 want) {
  u32 const ahead = seen.ticket() * source.stride() / cursor::dense;
  return grant::of(source, lesser(want, room_in(seen, home)),
                   ahead - small_quotient(ahead, home.capacity) * home.capacity);
}

// Takes back the part of a request that did not fit. A page that was found full loses its hold.
POLYHEAP_DETAIL_SLOW_PATH void take_back(heap_view heap, u32 page, page_state seen, u32 tag,
                                         u32 capacity, u32 excess) {
  bool const own = seen.tag() == tag;
  if (own && seen.held()) heap.state_word(page).fetch_and(~page_state::held_bit, relaxed);
  page_terms const terms = own ? page_terms{tag, capacity} : page_terms::of(heap, seen.tag());
  if (!own && seen.owned()) release_fence();
  give_back(heap, page, excess, terms, own && seen.held());
}

POLYHEAP_DETAIL_INLINE grant reserve_at(heap_view heap, bin_view home, cursor source, u32 want) {
  page_state const seen{
      heap.state_word(source.page()).fetch_add(page_state::request(want), acquire)};
  grant const got = grant_from(seen, home, source, want);
  if (got.slots < want)
    take_back(heap, source.page(), seen, home.tag, home.capacity, want - got.slots);
  return got;
}

// Reserves in a page that no cursor of the caller's points to yet, and holds it.
POLYHEAP_DETAIL_INLINE grant adopt_page(heap_view heap, bin_view home, u32 page, u32 want) {
  page_state const seen{heap.state_word(page).fetch_add(page_state::request(want), acquire)};
  u32 const room = room_in(seen, home);
  if (room > want) heap.state_word(page).fetch_or(page_state::held_bit, relaxed);
  if (room < want) take_back(heap, page, seen, home.tag, home.capacity, want - room);
  if (seen.in_bin() && seen.tag() != home.tag && set_of(seen.tag()) == set_of(home.tag)) {
    page_set(heap, set_of(home.tag)).add(page);  // it is a bin that shares the set
  }
  u32 const stride = lesser(cursor::dense * home.capacity / greater(room, 1U), 255U);
  return grant_from(seen, home, cursor::at(page, stride), want);
}

// Lists a busy page in its container's directory. False if the page was needed for the directory
// itself.
POLYHEAP_FN inline bool enlist_page(owner_state& owner, directory_entry listed) {
  u32 const index = atomically(owner.counts.entries).fetch_add(1, relaxed);
  bool usable = true;
  if (u32 const segments = owner_state::segments_for(index + 1); segments != 0) {
    u32 absent = 0;
    permit_access(owner.heap.page_start(listed.page), page_bytes);
    usable = !atomically(owner.segments()[segments - 1])
                  .compare_exchange_strong(absent, listed.page + 1, acq_rel, acquire);
  }
  owner.entry(index) = usable ? listed : directory_entry{};
  if (usable) {
    atomically(owner.counts.pages).fetch_add(1, relaxed);
  } else {
    retag(owner.heap, listed.page, busy_tag, directory_tag);
  }
  return usable;
}

// Gives a busy page to a typed bin, and adds `more` to its state. False if it was used otherwise.
POLYHEAP_DETAIL_SLOW_PATH bool open_typed_page(heap_view heap, u32 tag, u32 page, u64 more) {
  bin const& home = heap.bin_at(tag);
  if (home.contained() && !enlist_page(*home.owner, {page, tag})) return false;
  struct alignas(16) zeros {
    u64 words[2];
  };
  u32 const inside = inside_mark_bytes(words_for(home.capacity));
  auto* const marks = reinterpret_cast<zeros*>(heap.page_start(page + 1) - inside);
  forbid_access(heap.page_start(page), page_bytes);
  permit_access(marks, inside);
  for (u32 i = 0; i < inside / sizeof(zeros); ++i) marks[i].words[0] = marks[i].words[1] = 0;
  atomically(heap.descriptor(page).type).store(home.type, relaxed);
  retag(heap, page, busy_tag, tag, more + (home.contained() ? page_state::owned_bit : 0));
  return true;
}

// The state in which a free page is claimed for a bin. A typed page needs preparing first.
POLYHEAP_DETAIL_INLINE u64 opening_state(bin_view home, u32 slots) {
  if (home.tag >= first_typed_tag) return page_state::tagged(busy_tag);
  return page_state::tagged(home.tag) + page_state::request(slots) + page_state::held_bit;
}

// Looks at every page for room: a free one, an empty one of another bin, or one of this bin with a
// free slot. Returns no_page only after a whole round during which no such page gained room, and
// leaves that result in the bin for the threads that come next; or after several rounds in which
// other bins took every page that came free, and no page of this bin gained room.
POLYHEAP_DETAIL_SLOW_PATH u32 search_all_pages(heap_view heap, u32 tag, u32 capacity, u32 seed) {
  constexpr u32 batch = 8;  // loads in flight
  constexpr u32 most_reclaimed = 64;
  constexpr u32 most_rounds = 4;
  bin& shared = heap.bin_at(tag);
  u32& exhausted_at = shared.exhausted_at;
  // In a heap with no free page, most of the room is in the pages of the bin's other cursors.
  POLYHEAP_DETAIL_ROLLED
  for (u32 i = 0; i < 8; ++i) {
    cursor const other{
        peek(shared.cursors()[spread_evenly(seed + i, cursor_count(shared.slot_bytes))])};
    if (!other.has_page()) continue;
    if (page_state const seen = heap.state_of(other.page());
        seen.tag() == tag && seen.used() < capacity)
      return other.page();
  }
  u32& own_events = heap.state().room_events[set_of(tag)];
  for (u32 round = 1;; ++round) {
    u32 const own_stamp = peek(own_events);
    u32 const stamp = room_stamp(heap, set_of(tag));
    full_fence();
    u32 const limit = align_up(atomically(heap.state().page_limit).load(acquire), batch);
    u32 first = spread_evenly(seed, limit / batch) * batch;
    bool settled = true;
    u32 reclaimed = 0;
    for (u32 done = 0; done < limit;
         done += batch, first = first + batch < limit ? first + batch : 0) {
      if (done % 64 == 0 && peek(exhausted_at) == stamp) return no_page;
      u32 candidates = 0;
      for (u32 i = 0; i < batch; ++i) {
        page_state const seen = heap.state_of(first + i);
        if (seen.tag() == free_tag || (seen.tag() == tag && seen.used() < capacity))
          candidates |= 1U << i;
        if (seen.reclaimable() && seen.tag() != tag) candidates |= 1U << (batch + i);
        if (seen.tag() == busy_tag) settled = false;
      }
      for (; candidates != 0; candidates &= candidates - 1) {
        u32 const choice = lowest_bit(candidates);
        u32 const page = first + choice % batch;
        if (choice < batch) return page;
        // Freeing several spares the threads that come next a search each.
        if (reclaim_page(heap, page) && ++reclaimed == most_reclaimed) return page;
      }
    }
    full_fence();
    if (settled && room_stamp(heap, set_of(tag)) == stamp) {
      atomically(exhausted_at).store(stamp, relaxed);
      return no_page;
    }
    if (settled && round >= most_rounds && peek(own_events) == own_stamp) return no_page;
    pause();
  }
}

// Finds a page with room, reserves in it, and points the caller's changing cursor at it.
POLYHEAP_DETAIL_INLINE grant change_page(heap_view heap, bin_view home, u32& changing, u32 want) {
  u32 const limit = glance(heap.state().page_limit);
  constexpr u32 most_probes = 16;  // of a set that other bins may share
  u32 seed = scramble(neighbourhood(0) + home.tag);
  page_set const offered(heap, set_of(home.tag));
  u32 const fresh_slots = lesser(want, home.capacity);
  u64 const opening = opening_state(home, fresh_slots);

  for (u32 probes = 0;; ++probes) {
    seed = scramble(seed + 1);
    u32 page = probes < most_probes
                   ? offered.pick(limit, home.style == placing::compact
                                             ? seed & low_mask(6 * lesser(probes + 1, 5U))
                                             : seed)
                   : no_page;
    bool fresh = false;
    if (page != no_page && home.style == placing::in_a_row) {
      if (heap.state_of(page).tag() != home.tag) continue;
      page = no_page;
    } else if (page != no_page) {
      if (!offered.remove(page)) continue;
    } else {
      page = claim_free_page(heap, limit, opening, seed);
      fresh = page != no_page;
    }
    if (page == no_page) {
      if (home.style != placing::in_a_row)
        page = search_all_pages(heap, home.tag, home.capacity, seed);
      if (page == no_page) {
        atomically(changing).store(cursor::none, relaxed);
        return {};
      }
      fresh = try_claim_page(heap, page, opening);
    }

    if (!fresh) {
      grant const got = adopt_page(heap, home, page, want);
      if (got.slots == 0) continue;
      atomically(changing).store(got.source.word, relaxed);
      return got;
    }
    bool const opened = home.tag < first_typed_tag ||
                        open_typed_page(heap, home.tag, page,
                                        page_state::request(fresh_slots) + page_state::held_bit);
    cursor const source = cursor::at(page, cursor::dense);
    if (opened) {
      atomically(changing).store(source.word, relaxed);
      atomically(heap.bin_at(home.tag).pages).fetch_add(1, relaxed);
    }
    finish_claim(heap, page);
    if (opened) return grant::of(source, fresh_slots, 0);
  }
}

// How many of a bin's cursors may open pages; the others follow them. Each leaves a page partly
// empty, so there are many only where the bin is large and the heap has pages to spare.
POLYHEAP_DETAIL_INLINE u32 spread_of(heap_view heap, bin_view home) {
  bin& shared = heap.bin_at(home.tag);
  u32 const mapped = glance(heap.state().mapped_pages);
  u32 const used = glance(heap.state().used_pages);
  u32 const spare = used < mapped ? mapped - used : 0;
  if (home.spread != 0) return greater(lesser(u32{home.spread}, spare / 2), 1U);
  u32 const turnover = glance(shared.turnover);
  if (home.style != placing::compact) return greater(lesser(2 * turnover, spare / 16), 1U);
  u32 const reserved = glance(shared.floor_pages);
  return greater(
      lesser(glance(shared.pages) / 2, greater(spare / 16, lesser(turnover, reserved / 2))), 1U);
}

// Reserves at a cursor that was `seen`, and whose page may be known to be full already. Returns no
// slots if the heap has no room, or if this thread has made the cursor `changing` and must move it.
// The position then says whether the cursor had a page.
POLYHEAP_DETAIL_INLINE grant reserve_or_win(heap_view heap, bin_view home, u32& word, cursor seen,
                                            bool full, u32 want) {
  for (u32 waits = 0;; full = false) {
    if (seen.word == cursor::changing) {
      pause(waits++);
      seen = {peek(word)};
      continue;
    }
    if (!seen.has_page()) {
      // The search that this thread has waited for answers for it too.
      if (waits != 0) return grant::of({cursor::none}, 0, 0);
      u32 const exhausted_at = peek(heap.bin_at(home.tag).exhausted_at);
      if (exhausted_at != 0 && exhausted_at == room_stamp(heap, set_of(home.tag)))
        return grant::of({cursor::none}, 0, 0);
    } else if (!full) {
      if (grant const got = reserve_at(heap, home, seen, want); got.slots != 0) return got;
    }
    if (atomically(word).compare_exchange_strong(seen.word, cursor::changing, relaxed))
      return grant::of({cursor::changing}, 0, seen.has_page() ? 1 : 0);
  }
}

// For the thread that has won its own cursor. Only it reads the words that all cursors share. It
// waits only for a cursor of a lower number, so no waits form a ring.
POLYHEAP_DETAIL_INLINE grant move_cursor(heap_view heap, bin_view home, u32 own, grant won,
                                         u32 want) {
  bin& shared = heap.bin_at(home.tag);
  u32* const cursors = shared.cursors();
  u32 const first = home.style == placing::in_a_row ? compact_cursors : 0;
  // A group that fills a page by itself wastes nothing by opening one.
  u32 const lead = want >= home.capacity ? own : first + (own - first) % spread_of(heap, home);
  grant got = won;
  if (lead != own)
    got = reserve_or_win(heap, home, cursors[lead], {peek(cursors[lead])}, false, want);
  if (got.source.word == cursor::changing) {
    bool const had_page = got.position != 0;
    got = change_page(heap, home, cursors[lead], want);
    if (had_page && glance(shared.turnover) < cursor_count(home.slot_bytes))
      atomically(shared.turnover).fetch_add(1, relaxed);
  }
  if (lead != own) atomically(cursors[own]).store(got.source.word, relaxed);
  return got;
}

POLYHEAP_DETAIL_INLINE u32 own_cursor_index(bin_view home) {
  u32 const neighbours = neighbourhood(lesser(floor_log2(home.capacity), 8U));
  u32 const cursors = cursor_count(home.slot_bytes);
  if (home.style == placing::in_a_row)
    return compact_cursors + spread_evenly(neighbours, cursors - compact_cursors);
  return spread_evenly(neighbours, home.style == placing::compact ? compact_cursors : cursors);
}

// Reserves between 1 and `want` slots of one page, or none if the heap has no room for the bin.
// `full` is a cursor whose page is known to be full, if any.
POLYHEAP_DETAIL_LONG_PATH grant reserve_slots(heap_view heap, bin_view home, cursor full,
                                              u32 want) {
  u32 const own = own_cursor_index(home);
  u32& word = heap.bin_at(home.tag).cursors()[own];
  cursor const seen{peek(word)};
  grant const got = reserve_or_win(heap, home, word, seen, seen.word == full.word, want);
  return got.source.word == cursor::changing ? move_cursor(heap, home, own, got, want) : got;
}

}  // namespace polyheap::detail
