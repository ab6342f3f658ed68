// Takes and returns single slots, with one atomic for each group of lanes.
#pragma once

#include <polyheap/detail/heap/reserve.hpp>

namespace polyheap::detail {

// Slots of one bitmap word. The word is numbered across the whole heap.
struct slot_bits {
  u32 word;
  u32 bits;

  POLYHEAP_FN constexpr u32 page() const { return word / max_page_words; }
  POLYHEAP_FN constexpr u32 word_in_page() const { return word % max_page_words; }

  // The slot that has `rank` of these before it.
  POLYHEAP_FN constexpr slot_bits nth(u32 rank) const { return {word, 1U << nth_bit(bits, rank)}; }

  POLYHEAP_FN char* address(heap_view heap, u32 slot_bytes) const {
    u32 const offset = (word_in_page() * 32 + lowest_bit(bits)) * slot_bytes;
    return heap.page_start(page()) + offset;
  }
};

// Turns some of a grant into set bits, all in one word, and moves the grant on.
POLYHEAP_DETAIL_INLINE slot_bits claim_bits(heap_view heap, u32 capacity, grant& credit) {
  u32* const taken = heap.taken(credit.source.page());
  u32 word = credit.position / 32;
  u32 const start = ~0U << credit.position % 32;
  // In a dense page the bits at the ticket are nearly always clear, so a load would be wasted.
  u32 known = credit.source.stride() == cursor::dense ? ~start : peek(taken[word]);
  for (;;) {
    u32 const clear = ~known & low_mask(capacity - word * 32);
    if (clear == 0) {
      word = word + 1 < words_for(capacity) ? word + 1 : 0;
      known = peek(taken[word]);
      continue;
    }
    u32 const asked = lowest_set_bits(count_bits(clear & start) >= credit.slots ? clear & start : clear, credit.slots);
    known = atomically(taken[word]).fetch_or(asked, acquire);
    if (u32 const got = asked & ~known; got != 0) {
      credit = grant::of(credit.source, credit.slots - count_bits(got), word + 1 < words_for(capacity) ? word * 32 + 32 : 0);
      return {credit.source.page() * max_page_words + word, got};
    }
    known |= asked;
  }
}

// Lanes that ask for slots together. They may name different heaps and bins. Every loop is the same
// for all of them, so that the atomics of the bins' leaders are in flight at once.
struct slot_request {
  lane_group all;
  lane_group peers;  // that name the same bin; the leader is served last
  u32 served = 0;
  slot_bits mine{};

  POLYHEAP_FN slot_request(heap_view heap, u32 tag)
      : all(lane_group::active()), peers(all.with_same(reinterpret_cast<uintptr_t>(&heap.bin_at(tag)))) {}

  // Turns each leader's grant into slots for its peers.
  POLYHEAP_DETAIL_INLINE void deal(heap_view heap, u32 capacity, grant credit) {
    do {
      slot_bits found{};
      if (credit.slots != 0) found = claim_bits(heap, capacity, credit);
      all.fetch(found, peers.leader());
      if (u32 const rank = peers.rank() - served; rank < count_bits(found.bits)) mine = found.nth(rank);
      served += count_bits(found.bits);
    } while (all.ballot(credit.slots != 0) != 0);
  }
};

// For the lanes that their cursor's page could not serve. One of them may have `excess` slots to
// take back from that page, which it saw in state `seen`.
POLYHEAP_DETAIL_SLOW_PATH slot_bits take_slot_slowly(heap_view heap, bin_view home, cursor tried, page_state seen, u32 excess) {
  slot_request request(heap, home.tag);
  if (excess != 0) take_back(heap, tried.page(), seen, home.tag, home.capacity, excess);
  for (bool asking = request.peers.leads(); request.all.ballot(asking) != 0; tried = {}) {
    grant credit{};
    if (asking) credit = reserve_slots(heap, home, request.peers.size() - request.served, tried);
    request.all.sync();
    request.deal(heap, home.capacity, credit);
    asking = credit.slots != 0 && request.served < request.peers.size();
  }
  return request.mine;
}

// A slot for each calling lane, or no bits if there is no room. The fast path is one load of a
// cursor, one addition to its page's state, and one atomic on the bitmap.
POLYHEAP_DETAIL_INLINE slot_bits take_slot(heap_view heap, bin_view home) {
  slot_request request(heap, home.tag);
  cursor source{};
  page_state seen{};
  grant credit{};
  if (request.peers.leads()) source = own_cursor(heap, home);
  if (source.has_page()) {
    seen = {heap.state_word(source.page()).fetch_add(page_state::request(request.peers.size()), acquire)};
    credit = grant_from(seen, home, source, request.peers.size());
  }
  request.deal(heap, home.capacity, credit);
  if (request.mine.bits != 0) return request.mine;
  return take_slot_slowly(heap, home, source, seen, source.has_page() ? request.peers.size() - request.served : 0);
}

// Frees slots that the caller alone controls, after a release_fence(). Returns those that were taken.
POLYHEAP_DETAIL_INLINE u32 return_bits(heap_view heap, slot_bits slots, page_terms terms) {
  u32& word = heap.taken(slots.page())[slots.word_in_page()];
  u32 const freed = atomically(word).fetch_and(~slots.bits, fenced_release) & slots.bits;
  if (freed != 0) give_back(heap, slots.page(), count_bits(freed), terms);
  return freed;
}

// The lanes whose slots share a word with this lane's, and all their bits.
struct word_peers {
  lane_group all;
  lane_group lanes;
  u32 bits;

  POLYHEAP_FN word_peers(void const* word, u32 bit)
      : all(lane_group::active()), lanes(all.with_same(reinterpret_cast<uintptr_t>(word))),
        bits(lanes.size() == 1 ? bit : lanes.unite(bit)) {
    all.sync();
  }

  // Whether this lane's bit is among those that its leader won. Lanes with one bit share one win.
  POLYHEAP_FN bool won(u32 by_leader, u32 bit) const {
    bool const in_result = (all.broadcast(by_leader, lanes.leader()) & bit) != 0;
    bool const repeated = count_bits(bits) < lanes.size() && !lanes.with_same(bit).leads();
    return in_result && !repeated;
  }
};

// Frees one slot for each calling lane. False, with nothing changed, if it was not taken.
POLYHEAP_DETAIL_INLINE bool return_slot(heap_view heap, slot_bits slot, page_terms terms) {
  word_peers const peers(&heap.taken(slot.page())[slot.word_in_page()], slot.bits);
  release_fence();  // the old owner's writes come before the next owner's
  u32 freed = 0;
  if (peers.lanes.leads()) freed = return_bits(heap, {slot.word, peers.bits}, terms);
  return peers.won(freed, slot.bits);
}

// Where an address lies in its page of a bin.
struct slot_place {
  slot_bits slot;
  u32 offset;   // from the start of the slot
  bool inside;  // false in the unused end of the page

  POLYHEAP_FN static slot_place of(heap_view heap, void const* address, bin const& home) {
    return of(heap, address, home.slot_bytes, home.capacity);
  }
  POLYHEAP_FN static slot_place of(heap_view heap, void const* address, u32 slot_bytes, u32 capacity) {
    auto const in_page = static_cast<u32>(reinterpret_cast<uintptr_t>(address) % page_bytes);
    u32 const index = in_page / slot_bytes;
    return {{heap.page_of(address) * max_page_words + index / 32, 1U << index % 32},
            in_page - index * slot_bytes,
            index < capacity};
  }
};

// A block for the library's own use, of up to max_internal_bytes. Statistics leave it out.
POLYHEAP_DETAIL_SLOW_PATH void* allocate_internal(heap_view heap, u32 bytes) {
  bin_view const home = bin_view::fixed(internal_class_of(bytes));
  slot_bits const slot = take_slot_slowly(heap, home, {}, {}, 0);
  if (slot.bits == 0) return nullptr;
  char* const block = slot.address(heap, home.slot_bytes);
  permit_access(block, home.slot_bytes);
  return block;
}

POLYHEAP_DETAIL_SLOW_PATH void free_internal(heap_view heap, void* block) {
  u32 const tag = heap.state_of(heap.page_of(block)).tag();
  bin const& home = heap.bin_at(tag);
  forbid_access(block, home.slot_bytes);
  return_slot(heap, slot_place::of(heap, block, home).slot, {tag, home.capacity});
}

}  // namespace polyheap::detail
