// The checked mode: a guard after each block, and a quarantine of poisoned blocks.
#pragma once

#include <polyheap/detail/heap/fault.hpp>
#include <polyheap/detail/heap/runs.hpp>
#include <polyheap/detail/heap/slots.hpp>

namespace polyheap::detail {

inline constexpr unsigned char guard_byte = 0xab;
inline constexpr unsigned char poison_byte = 0xdd;

// A slot or run of a checked heap:  | user's bytes | guard bytes | trailer |
// The trailer has the user's size, and whether the block is live or in quarantine. Whoever changes
// it from the one to the other has freed the block.
class checked_block {
public:
  POLYHEAP_FN checked_block(heap_view heap, char* first) : heap_(heap), first_(first) {
    u32 const page = heap.page_of(first);
    tag_ = heap.state_of(page).tag();
    bytes_ = tag_ == run_head_tag ? size_t{peek(heap.descriptor(page).run_pages)} * page_bytes
                                  : heap.bin_at(tag_).slot_bytes;
  }

  POLYHEAP_FN void arm(size_t user_bytes) const {
    permit_access(first_, bytes_);
    write_guard(user_bytes);
    atomically(trailer()).store(live_mark | user_bytes, relaxed);
  }

  POLYHEAP_FN bool is_raw() const { return tag_ < first_typed_tag; }

  // What statistics count for a raw block.
  POLYHEAP_FN size_t counted_bytes() const {
    return tag_ == run_head_tag ? bytes_ : bytes_ - guard_bytes;
  }

  // Records a fault if the guard, or the poison of a block in quarantine, has been written to. It
  // then mends them, so that the fault is reported once.
  POLYHEAP_FN void inspect(bool dead) const {
    u64 const word = peek(trailer());
    size_t const user_bytes = lesser<size_t>(word & ~mark_mask, bytes_ - guard_bytes);
    bool sound =
        word == ((dead ? dead_mark : live_mark) | user_bytes) && guard_is_sound(user_bytes);
    POLYHEAP_DETAIL_ROLLED
    for (size_t i = 0; dead && sound && i < poisoned_words(user_bytes); ++i)
      sound = words()[i] == poison_word;
    for (size_t i = user_bytes - user_bytes % 8; dead && sound && i < user_bytes; ++i)
      sound = byte(i) == poison_byte;
    if (sound) return;
    report(dead ? fault_cause::write_after_free : fault_cause::overrun);
    if (!dead) return arm(user_bytes);
    atomically(trailer()).store(dead_mark | user_bytes, relaxed);
    poison(user_bytes);
  }

  POLYHEAP_FN bool quarantined() const { return (peek(trailer()) & mark_mask) == dead_mark; }

  // Poisons the block and puts it in quarantine, in place of the oldest. False if it was there.
  POLYHEAP_FN bool quarantine() const {
    u64 const seen = peek(trailer());
    if ((seen & mark_mask) == dead_mark) return false;
    size_t const user_bytes = lesser<size_t>(seen & ~mark_mask, bytes_ - guard_bytes);
    u64 expected = seen;
    if (!atomically(trailer()).compare_exchange_strong(expected, dead_mark | user_bytes, relaxed))
      return false;
    if (seen != (live_mark | user_bytes) || !guard_is_sound(user_bytes))
      report(fault_cause::overrun);
    poison(user_bytes);
    heap_state& shared = heap_.state();
    u32 const ticket = atomically(shared.quarantine_next).fetch_add(1, relaxed);
    u32 const place = ticket % quarantine_slots;
    replace_quarantined(heap_, place, first_);
    // A drain may have passed this place before the block was in it.
    if (peek(shared.quarantine_drained) - ticket - 1 < quarantine_slots)
      replace_quarantined(heap_, place, nullptr);
    return true;
  }

  // Whoever exchanges a block out of the quarantine controls it.
  POLYHEAP_FN static void replace_quarantined(heap_view heap, u32 place, char* block) {
    if (char* const oldest = atomically(heap.state().quarantine[place]).exchange(block, acq_rel)) {
      checked_block(heap, oldest).discharge();
    }
  }

private:
  static constexpr u64 mark_mask = u64{0xffffff} << 40;
  static constexpr u64 live_mark = u64{0x11fe5a} << 40;
  static constexpr u64 dead_mark = u64{0xdeadc3} << 40;
  static constexpr u64 poison_word = 0x0101010101010101ULL * poison_byte;
  static constexpr size_t most_checked_bytes = 4096;  // of poison and of guard, to bound the cost

  POLYHEAP_FN unsigned char& byte(size_t i) const {
    return reinterpret_cast<unsigned char*>(first_)[i];
  }
  POLYHEAP_FN u64* words() const { return reinterpret_cast<u64*>(first_); }
  POLYHEAP_FN u64& trailer() const { return words()[bytes_ / 8 - 1]; }
  POLYHEAP_FN size_t guard_end(size_t user_bytes) const {
    return lesser(bytes_ - 8, user_bytes + most_checked_bytes);
  }
  POLYHEAP_FN static size_t poisoned_words(size_t user_bytes) {
    return lesser(user_bytes, size_t{most_checked_bytes}) / 8;
  }

  POLYHEAP_FN void write_guard(size_t user_bytes) const {
    POLYHEAP_DETAIL_ROLLED
    for (size_t i = user_bytes; i < guard_end(user_bytes); ++i) byte(i) = guard_byte;
  }

  POLYHEAP_FN bool guard_is_sound(size_t user_bytes) const {
    POLYHEAP_DETAIL_ROLLED
    for (size_t i = user_bytes; i < guard_end(user_bytes); ++i) {
      if (byte(i) != guard_byte) return false;
    }
    return true;
  }

  POLYHEAP_FN void poison(size_t user_bytes) const {
    POLYHEAP_DETAIL_ROLLED
    for (size_t i = 0; i < poisoned_words(user_bytes); ++i) words()[i] = poison_word;
    for (size_t i = user_bytes - user_bytes % 8; i < user_bytes; ++i) byte(i) = poison_byte;
    write_guard(user_bytes);
  }

  POLYHEAP_FN void report(fault_cause cause) const {
    record_bad_address(heap_, cause, peek(heap_.descriptor(heap_.page_of(first_)).type), first_);
  }

  POLYHEAP_FN void discharge() const {
    inspect(true);
    u32 const page = heap_.page_of(first_);
    if (tag_ == run_head_tag) {
      return return_run(heap_, page,
                        atomically(heap_.descriptor(page).run_pages).exchange(0, relaxed));
    }
    slot_bits const slot = slot_place::of(heap_, first_, heap_.bin_at(tag_)).slot;
    page_terms const terms = page_terms::of(heap_, tag_);
    release_fence();
    return_bits(heap_, slot, terms);
  }

  heap_view heap_;
  char* first_;
  size_t bytes_;
  u32 tag_;
};

POLYHEAP_DETAIL_SLOW_PATH void arm_block(heap_view heap, char* first, size_t user_bytes) {
  checked_block(heap, first).arm(user_bytes);
}

POLYHEAP_DETAIL_SLOW_PATH bool quarantine_block(heap_view heap, char* first) {
  return checked_block(heap, first).quarantine();
}

// Frees all that is in quarantine, before an allocation gives up.
POLYHEAP_DETAIL_SLOW_PATH void drain_quarantine(heap_view heap) {
  heap_state& shared = heap.state();
  u32 const end = peek(shared.quarantine_next);
  u32 const waiting = lesser(end - peek(shared.quarantine_drained), u32{quarantine_slots});
  u32 const start = spread_evenly(neighbourhood(0), waiting);
  POLYHEAP_DETAIL_ROLLED
  for (u32 i = 0; i < waiting && peek(shared.quarantine_drained) != end; ++i) {
    u32 const place = (end - 1 - (start + i) % waiting) % quarantine_slots;
    if (peek(shared.quarantine[place]) != nullptr)
      checked_block::replace_quarantined(heap, place, nullptr);
  }
  atomically(shared.quarantine_drained).store(end, relaxed);
}

// Makes a block that was just taken ready for its user.
POLYHEAP_DETAIL_INLINE void hand_out(heap_view heap, char* first, size_t user_bytes) {
  if (heap.checked()) return arm_block(heap, first, user_bytes);
  forbid_access(first, user_bytes + guard_bytes);
  permit_access(first, user_bytes);
}

POLYHEAP_DETAIL_SLOW_PATH slot_bits take_slot_after_drain(heap_view heap, bin_view home) {
  drain_quarantine(heap);
  return take_slot(heap, home);
}

// take_slot(), with a second try once a checked heap has let go of its quarantine.
POLYHEAP_DETAIL_INLINE slot_bits take_slot_or_drain(heap_view heap, bin_view home) {
  slot_bits const slot = take_slot(heap, home);
  return slot.bits == 0 && heap.checked() ? take_slot_after_drain(heap, home) : slot;
}

}  // namespace polyheap::detail
