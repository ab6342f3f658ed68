// The slots that one warp of an append has in hand, by type.
//
// A warp builds consecutive elements and takes slots a bitmap word at a time. So each type keeps
// index order in runs of up to 32 objects, which is what makes a Thrust loop over mixed types read
// whole cache lines, and most constructions touch only shared memory.
#pragma once

#include <polyheap/detail/containers/walk.hpp>

namespace polyheap::detail {

struct append_plan {
  owner_view view;
  attempt_seat* seat;
  void** handles;  // where a vector's new handles go; null for a pool
  u64 count;
  u32 spread;
};

// Divergent lanes of the warp may call at the same time, hence the atomics. Slots in the cache are
// marked newborn already.
class run_cache {
public:
  // Every lane of the warp calls these two.
  POLYHEAP_FN void open(append_plan const& plan) {
    for (u32 i = lane_group::lane(); i < entries; i += warp_lanes) {
      types_[i] = nullptr;
      runs_[i] = 0;
    }
    if (lane_group::lane() == 0) {
      view_ = plan.view;
      spread_ = plan.spread;
      types_seen_ = 0;
    }
    lane_group::warp().sync();
  }

  POLYHEAP_FN void close() {
    lane_group::warp().sync();
    for (u32 i = lane_group::lane(); i < entries; i += warp_lanes) put_back(view_.heap, unpack(runs_[i]));
  }

  // A slot for each calling lane, or no bits. The warp has `indices_left` after the current row.
  POLYHEAP_DETAIL_INLINE slot_bits take(type_record const* type, u32 base_offset, u32 indices_left) {
    lane_group const peers = lane_group::active().with_same(reinterpret_cast<uintptr_t>(type));
    u32 const rank = peers.rank();
    slot_bits mine{};
    for (u32 served = 0; served < peers.size();) {
      slot_bits found{};
      if (peers.leads()) {
        u32 const entry = entry_of(type);
        u32 const want = peers.size() - served;
        if (entry != entries) found = take_cached(entry, want);
        if (found.bits == 0) found = refill(entry, type, base_offset, want, indices_left);
      }
      peers.fetch(found, peers.leader());
      if (found.bits == 0) break;
      if (rank - served < count_bits(found.bits)) mine = found.nth(rank - served);
      served += count_bits(found.bits);
    }
    return mine;
  }

private:
  static constexpr u32 entries = 32;

  POLYHEAP_FN static u64 pack(slot_bits run) { return u64{run.word} << 32 | run.bits; }
  POLYHEAP_FN static slot_bits unpack(u64 run) { return {static_cast<u32>(run >> 32), static_cast<u32>(run)}; }

  // `entries` if the warp has seen too many types to cache this one.
  POLYHEAP_DETAIL_INLINE u32 entry_of(type_record const* type) {
    u32 const start = spread_evenly(static_cast<u32>(reinterpret_cast<uintptr_t>(type) / 32), entries);
    for (u32 i = 0; i < 4; ++i) {
      u32 const entry = (start + i) % entries;
      type_record const* seen = atomically_in_block(types_[entry]).load(relaxed);
      if (seen == nullptr && atomically_in_block(types_[entry]).compare_exchange_strong(seen, type, relaxed)) {
        atomically_in_block(types_seen_).fetch_add(1, relaxed);
        return entry;
      }
      if (seen == type) return entry;
    }
    return entries;
  }

  POLYHEAP_DETAIL_INLINE slot_bits take_cached(u32 entry, u32 want) {
    u64 seen = atomically_in_block(runs_[entry]).load(relaxed);
    for (;;) {
      slot_bits const run = unpack(seen);
      u32 const bits = lowest_set_bits(run.bits, want);
      if (bits == 0 || atomically_in_block(runs_[entry]).compare_exchange_strong(seen, seen - bits, relaxed)) return {run.word, bits};
    }
  }

  POLYHEAP_DETAIL_SLOW_PATH slot_bits refill(u32 entry, type_record const* type, u32 base_offset, u32 want, u32 indices_left) {
    heap_view const heap = view_.heap;
    u32 const slot_bytes = typed_slot_bytes(type->bytes, type->alignment, heap.guarded());
    bin_view home = find_bin({heap, view_.owner, type}, slot_bytes, typed_capacity(slot_bytes), base_offset);
    if (home.tag == 0) return {};
    home.spread = spread_;

    // Slots left over at the end stay as holes, so ask only for this type's likely share.
    u32 const types = greater(atomically_in_block(types_seen_).load(relaxed), 1U);
    u32 const ahead = entry == entries ? 0 : indices_left / types;
    grant credit = reserve_slots(heap, home, lesser(want + ahead, 32U));
    if (credit.slots == 0) return {};
    slot_bits const run = claim_bits(heap, home.capacity, credit);
    if (credit.slots != 0) give_back(heap, run.page(), credit.slots, {home.tag, home.capacity});
    life_of(heap, run, home.capacity).fetch_or(u64{run.bits} << 32, relaxed);

    u32 const bits = lowest_set_bits(run.bits, want);
    if (bits != run.bits) {
      put_back(heap, unpack(atomically_in_block(runs_[entry]).exchange(pack({run.word, run.bits - bits}), relaxed)));
    }
    return {run.word, bits};
  }

  POLYHEAP_FN static void put_back(heap_view heap, slot_bits run) {
    if (run.bits == 0) return;
    page_terms const terms = page_terms::of(heap, heap.state_of(run.page()).tag());
    life_of(heap, run, terms.capacity).fetch_and(~page_marks::both_halves(run.bits), relaxed);
    release_fence();
    return_bits(heap, run, terms);
  }

  type_record const* types_[entries];
  u64 runs_[entries];
  owner_view view_;
  u32 spread_;
  u32 types_seen_;
};

}  // namespace polyheap::detail
