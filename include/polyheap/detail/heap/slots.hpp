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

// Turns some of a grant into set bits, all in one word, and moves the grant on. It reads several
// words at a time, since in a page that is nearly full most have no clear bit.
POLYHEAP_DETAIL_INLINE slot_bits claim_bits(heap_view heap, u32 capacity, grant& credit) {
  constexpr u32 reach = 4;
  u32* const taken = heap.taken(credit.source.page());
  u32 const words = words_for(capacity);
  for (u32 first = credit.position / 32;;) {
    u32 word = first + reach - 1;
    u32 clear = 0;
    for (u32 i = reach; i-- != 0;) {
      u32 const seen =
          first + i < words ? ~peek(taken[first + i]) & low_mask(capacity - (first + i) * 32) : 0;
      word = seen != 0 ? first + i : word;
      clear = seen != 0 ? seen : clear;
    }
    first = word + 1 < words ? word + 1 : 0;
    u32 const ahead = clear & ~0U << credit.position % 32;
    u32 const asked =
        lowest_set_bits(count_bits(ahead) >= credit.slots ? ahead : clear, credit.slots);
    if (asked == 0) continue;
    if (u32 const got = asked & ~atomically(taken[word]).fetch_or(asked, acquire); got != 0) {
      credit = grant::of(credit.source, credit.slots - count_bits(got), first * 32);
      return {credit.source.page() * max_page_words + word, got};
    }
  }
}

struct claim {
  slot_bits slots;
  grant rest;
};

// A grant with no slots may still name a cursor, whose page was full.
POLYHEAP_DETAIL_SLOW_PATH claim claim_slowly(heap_view heap, bin_view home, grant credit,
                                             u32 want) {
  claim result{{0, 0}, credit};
  if (credit.slots == 0) result.rest = reserve_slots(heap, home, credit.source, want);
  if (result.rest.slots != 0) result.slots = claim_bits(heap, home.capacity, result.rest);
  if (result.rest.slots == 0) result.rest.source.word = cursor::none;
  return result;
}

// A slot for each calling lane, or no bits if there is no room. Lanes may name different heaps and
// bins. All of them take the same branches, so the atomics of the bins' leaders are in flight at
// once. A leader is served last, and so keeps its grant from one round to the next.
//
// The first round is one load of a cursor, one addition to its page's state and one atomic on the
// bitmap. It has no loop, in which a leader would yield and leave its warp divided. Only leaders
// make calls, since a call saves registers to memory for every lane that makes it.
POLYHEAP_DETAIL_INLINE slot_bits take_slot(heap_view heap, bin_view home) {
  lane_group const all = lane_group::active();
  lane_group const peers = all.with_same(reinterpret_cast<uintptr_t>(&heap.bin_at(home.tag)));
  u32 const want = peers.size();
  cursor source{};
  claim got{};
  if (peers.leads())
    source.word = peek(heap.bin_at(home.tag).cursors()[own_cursor_index(home, want)]);
  if (source.has_page()) {
    page_state const seen{
        heap.state_word(source.page()).fetch_add(page_state::request(want), acquire)};
    got.rest = grant_from(seen, home, source, want);
    u32 const position = got.rest.position;
    if (got.rest.slots != want) {
      take_back(heap, source.page(), seen, home.tag, home.capacity, want - got.rest.slots);
    } else if (source.stride() == cursor::dense && position % 32 + want <= 32 &&
               position + want <= home.capacity) {
      u32 const asked = low_mask(want) << position % 32;
      got.slots.word = source.page() * max_page_words + position / 32;
      got.slots.bits =
          asked & ~atomically(heap.taken(source.page())[position / 32]).fetch_or(asked, acquire);
      got.rest.slots = static_cast<unsigned short>(want - count_bits(got.slots.bits));
    }
  }
  all.fetch(got.slots, peers.leader());
  if (all.ballot(count_bits(got.slots.bits) != want) == 0)
    return {got.slots.word, (got.slots.bits & -got.slots.bits) << peers.rank()};

  slot_bits mine{};
  POLYHEAP_DETAIL_ROLLED
  for (u32 served = 0;;) {
    if (u32 const rank = peers.rank() - served; rank < count_bits(got.slots.bits))
      mine = got.slots.nth(rank);
    served += count_bits(got.slots.bits);
    if (all.ballot(served < peers.size()) == 0) return mine;
    got.slots.bits = 0;
    if (peers.leads() && served < peers.size())
      got = claim_slowly(heap, home, got.rest, peers.size() - served);
    all.sync();
    all.fetch(got.slots, peers.leader());
    if (got.slots.bits == 0) served = peers.size();
  }
}

// Frees slots that the caller alone controls, after a release_fence(). Returns those that were
// taken.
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
      : all(lane_group::active()),
        lanes(all.with_same(reinterpret_cast<uintptr_t>(word))),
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
  POLYHEAP_FN static slot_place of(heap_view heap, void const* address, u32 slot_bytes,
                                   u32 capacity) {
    auto const in_page = static_cast<u32>(reinterpret_cast<uintptr_t>(address) % page_bytes);
    u32 const index = small_quotient(in_page, slot_bytes);
    return {{heap.page_of(address) * max_page_words + index / 32, 1U << index % 32},
            in_page - index * slot_bytes,
            index < capacity};
  }
};

// A block for the library's own use, of up to max_internal_bytes. Statistics leave it out.
POLYHEAP_DETAIL_SLOW_PATH void* allocate_internal(heap_view heap, u32 bytes) {
  bin_view const home = bin_view::fixed(internal_class_of(bytes));
  slot_bits const slot = take_slot(heap, home);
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
