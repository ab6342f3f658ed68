// The heap walk: checks the invariants of layout.hpp, page_set.hpp and owner.hpp in a quiet heap.
#include <polyheap/detail/containers/walk.hpp>
#include <polyheap/detail/platform/kernel.hpp>

#include <map>
#include <set>

#include "heap_core.hpp"

namespace polyheap::detail {
namespace {

enum class damage : u32 {
  none,
  busy,
  count,
  marks,
  lost_free_page,
  lost_room,
  stuck_empty,
  descriptor,
  run,
  directory
};

constexpr std::array damage_texts{
    "",
    "was left in the middle of a change",
    "has a used count that differs from its bitmap",
    "marks an object in a slot that is not taken, or a birth that no sweep admitted",
    "is free but missing from the set of free pages",
    "has room but is missing from its bin's set",
    "is empty but was not returned to the pool",
    "has a descriptor that does not match its bin",
    "is part of a broken run",
    "is a container's, but not in its directory exactly once",
};

struct page_report {
  damage found;
  u32 tag;
  u32 bin_pages;
  u32 listings;  // in a container's directory
  owner_state* owner;
};

POLYHEAP_DEVICE void inspect_block(heap_view heap, char* first) {
  checked_block const block(heap, first);
  block.inspect(block.quarantined());
}

POLYHEAP_DEVICE damage check_slots(heap_view heap, u32 page, page_state state) {
  bin const& home = heap.bin_at(state.tag());
  u32 taken = 0;
  for (u32 word = 0; word < words_for(home.capacity); ++word) {
    slot_bits slots{page * max_page_words + word, heap.taken(page)[word]};
    if ((slots.bits & ~low_mask(home.capacity - word * 32)) != 0) return damage::count;
    taken += count_bits(slots.bits);
    if (home.typed()) {
      page_marks const marks(heap, page, home.capacity);
      u32 const objects = page_marks::alive(marks.life[word]) | marks.retired[word];
      if ((objects & ~slots.bits) != 0 || page_marks::newborn(marks.life[word]) != 0)
        return damage::marks;
      slots.bits = objects;
    }
    for (; heap.checked() && home.kind != bin_kind::internal && slots.bits != 0;
         slots.bits &= slots.bits - 1) {
      inspect_block(heap, slots.address(heap, home.slot_bytes));
    }
  }
  if (taken != state.used()) return damage::count;
  if (heap.descriptor(page).type != home.type || state.owned() != home.contained())
    return damage::descriptor;
  if (state.held()) return damage::none;
  if (state.reclaimable()) return damage::stuck_empty;
  bool const lost =
      taken <= offer_level(home.capacity) && !page_set(heap, set_of(state.tag())).contains(page);
  return lost ? damage::lost_room : damage::none;
}

POLYHEAP_DEVICE damage check_page(heap_view heap, u32 page, u32 limit) {
  page_state const state = heap.state_of(page);
  if (state.in_bin()) return check_slots(heap, page, state);
  if (state.tag() == busy_tag) return damage::busy;
  u32 bits = state.used();
  for (u32 word = 0; word < max_page_words; ++word) bits |= heap.taken(page)[word];
  if (bits != 0) return damage::count;
  page_descriptor const& descriptor = heap.descriptor(page);
  if (descriptor.type != nullptr || descriptor.generations != nullptr) return damage::descriptor;
  if (state.tag() == free_tag && !page_set(heap, free_set).contains(page))
    return damage::lost_free_page;
  if (state.tag() != run_head_tag) return descriptor.run_pages == 0 ? damage::none : damage::run;

  u32 end = page + 1;
  while (end < limit && heap.state_of(end).tag() == run_tail_tag) ++end;
  if (end - page != descriptor.run_pages) return damage::run;
  if (heap.checked()) inspect_block(heap, heap.page_start(page));
  return damage::none;
}

struct check_pages_body {
  POLYHEAP_DEVICE static void run(heap_view heap, u32 limit, page_report* reports) {
    for_each_index(limit, [&](size_t index) {
      auto const page = static_cast<u32>(index);
      page_state const state = heap.state_of(page);
      bin const* const home = state.in_bin() ? &heap.bin_at(state.tag()) : nullptr;
      reports[page] = {check_page(heap, page, limit), state.tag(),
                       home != nullptr ? home->pages : 0, 0,
                       home != nullptr ? home->owner : nullptr};
    });
  }
};

// An entry that is wrong counts twice.
struct check_directory_body {
  POLYHEAP_DEVICE static void run(owner_state* owner, page_report* reports) {
    for_each_index(owner->counts.entries, [&](size_t index) {
      directory_entry const listed = owner->entry(static_cast<u32>(index));
      if (listed.tag == 0) return;
      page_report& report = reports[listed.page];
      atomically(report.listings)
          .fetch_add(report.tag == listed.tag && report.owner == owner ? 1 : 2, relaxed);
    });
  }
};

[[noreturn]] void throw_damage(std::string const& what) {
  throw heap_corruption("polyheap: the heap is damaged: " + what + ".");
}

}  // namespace

void verify_heap(heap_core& core) {
  stream_ref const service = core.context().service();
  heap_view const heap = core.view();
  u32 const limit = core.page_limit();
  inspect_quarantine(core);
  device_buffer const on_device(limit, sizeof(page_report));
  std::vector<page_report> reports(limit);
  auto const fetch_reports = [&] {
    copy_bytes(reports.data(), on_device.as<void>(), on_device.bytes(), service);
    wait_for(service);
  };
  run_blocks<check_pages_body>(service, blocks_for(limit), heap, limit,
                               on_device.as<page_report>());
  fetch_reports();
  std::set<owner_state*> owners{nullptr};
  for (page_report const& report : reports) {
    if (owners.insert(report.owner).second)
      run_blocks<check_directory_body>(service, 8, report.owner, on_device.as<page_report>());
  }
  fetch_reports();

  std::map<u32, u32> pages_by_tag;
  for (page_report const& report : reports) ++pages_by_tag[report.tag];
  for (u32 page = 0; page < limit; ++page) {
    page_report report = reports[page];
    u32 const before = page == 0 ? free_tag : reports[page - 1].tag;
    if (report.tag == run_tail_tag && before != run_head_tag && before != run_tail_tag)
      report.found = damage::run;
    if (report.listings != (report.owner != nullptr ? 1 : 0)) report.found = damage::directory;
    if (report.found != damage::none)
      throw_damage("page " + std::to_string(page) + ' ' +
                   damage_texts[static_cast<u32>(report.found)]);
    if (report.tag >= first_bin_tag && report.bin_pages != pages_by_tag[report.tag])
      throw_damage("the bin of page " + std::to_string(page) + " has miscounted its pages");
  }
  u32 const mapped = limit - pages_by_tag[unmapped_tag];
  if (mapped != core.mapped_pages() ||
      mapped != read_from_device(&heap.state().mapped_pages, service))
    throw_damage("it has miscounted its mapped pages");
  if (mapped - pages_by_tag[free_tag] != read_from_device(&heap.state().used_pages, service))
    throw_damage("it has miscounted its used pages");
}

}  // namespace polyheap::detail
