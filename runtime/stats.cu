// Counts what a heap holds, and prints that.
#include <polyheap/detail/heap/checked.hpp>
#include <polyheap/detail/platform/kernel.hpp>

#include <iomanip>
#include <map>
#include <ostream>
#include <sstream>

#include "heap_core.hpp"

namespace polyheap::detail {
namespace {

POLYHEAP_DEVICE page_census count_page(heap_view heap, u32 page) {
  page_state const seen = heap.state_of(page);
  if (seen.tag() == run_head_tag || seen.tag() == run_tail_tag)
    return {nullptr, seen.tag(), seen.tag() == run_head_tag ? 1U : 0U, page_bytes, 0};
  if (!seen.in_bin() || seen.used() == 0)
    return {nullptr, seen.tag(), 0, 0, seen.tag() == free_tag || seen.reclaimable() ? 1U : 0U};

  page_pin const pin(heap, page);
  page_census result{nullptr, pin.state().tag(), 0, 0, 0};
  if (!pin.state().in_bin()) return result;
  bin const& home = heap.bin_at(result.tag);
  for (u32 word = 0; word < words_for(home.capacity); ++word) {
    if (home.typed()) {
      page_marks const marks(heap, page, home.capacity);
      result.live +=
          count_bits(page_marks::alive(peek(marks.life[word])) | peek(marks.retired[word]));
    } else if (home.kind == bin_kind::raw) {
      result.live += count_bits(peek(heap.taken(page)[word]));
    }
  }
  result.type = home.type;
  if (!home.typed())
    result.live_bytes = result.live * (home.slot_bytes - (heap.guarded() ? guard_bytes : 0));
  return result;
}

struct census_body {
  POLYHEAP_DEVICE static void run(heap_view heap, u32 limit, page_census* pages) {
    for_each_index(limit,
                   [&](size_t page) { pages[page] = count_page(heap, static_cast<u32>(page)); });
  }
};

// Inspects each block in quarantine, and adds up the raw ones, which their pages count as taken.
struct quarantine_body {
  POLYHEAP_DEVICE static void run(heap_view heap, bool inspect, u64* totals) {
    for_each_index(quarantine_slots, [&](size_t i) {
      char* const first = atomically(heap.state().quarantine[i]).exchange(nullptr, acq_rel);
      if (first == nullptr) return;
      checked_block const block(heap, first);
      if (inspect) block.inspect(true);
      if (block.is_raw()) {
        atomically(totals[0]).fetch_add(1, relaxed);
        atomically(totals[1]).fetch_add(block.counted_bytes(), relaxed);
      }
      checked_block::replace_quarantined(heap, static_cast<u32>(i), first);
    });
  }
};

std::array<u64, 2> walk_quarantine(heap_core& core, bool inspect) {
  if (!core.view().checked()) return {};
  stream_ref const service = core.context().service();
  device_buffer const totals(2, sizeof(u64));
  zero_bytes(totals.as<u64>(), totals.bytes(), service);
  run_blocks<quarantine_body>(service, blocks_for(quarantine_slots), core.view(), inspect,
                              totals.as<u64>());
  return read_from_device(totals.as<std::array<u64, 2>>(), service);
}

}  // namespace

void inspect_quarantine(heap_core& core) { walk_quarantine(core, true); }

std::vector<page_census> take_census(heap_core& core) {
  stream_ref const service = core.context().service();
  u32 const limit = core.page_limit();
  // Not device memory, which may be all gone just when statistics are wanted.
  mailbox const pages(limit * sizeof(page_census));
  run_blocks<census_body>(service, blocks_for(limit), core.view(), limit, pages.as<page_census>());
  wait_for(service);
  return {pages.as<page_census>(), pages.as<page_census>() + limit};
}

heap_stats collect_stats(heap_core& core) {
  heap_stats result;
  std::map<type_record const*, type_stats> types;
  for (page_census const& page : take_census(core)) {
    if (page.free != 0) result.free_bytes += page_bytes;
    if (page.live == 0 && page.live_bytes == 0) continue;
    types[page.type].live_objects += page.live;
    types[page.type].live_bytes += page.live_bytes;
  }
  auto const [freed_blocks, freed_bytes] = walk_quarantine(core, false);
  type_stats& raw = types[nullptr];
  raw.name = "(raw blocks)";
  raw.live_objects -= std::min<size_t>(raw.live_objects, freed_blocks);
  raw.live_bytes -= std::min<size_t>(raw.live_bytes, freed_bytes);

  for (auto& [record, row] : types) {
    if (row.live_objects == 0) continue;
    if (record != nullptr) {
      type_facts const type = read_type(record, core.context().service());
      row.name = type.name;
      row.live_bytes = row.live_objects * type.bytes;
    }
    result.live_objects += row.live_objects;
    result.live_bytes += row.live_bytes;
    result.by_type.push_back(row);
  }
  std::ranges::sort(result.by_type, [](type_stats const& a, type_stats const& b) {
    return std::tie(b.live_bytes, a.name) < std::tie(a.live_bytes, b.name);
  });
  result.mapped_bytes = size_t{core.mapped_pages()} * page_bytes;
  result.metadata_bytes = core.metadata_bytes();
  result.max_bytes = size_t{core.max_pages()} * page_bytes;
  return result;
}

}  // namespace polyheap::detail

namespace polyheap {

std::ostream& operator<<(std::ostream& out, heap_stats const& stats) {
  using detail::spell_bytes;
  std::size_t width = 12;
  for (type_stats const& type : stats.by_type) width = std::max(width, type.name.size());
  std::ostringstream table;
  auto const row = [&](std::string const& name, std::string const& objects,
                       std::string const& bytes) {
    table << std::left << std::setw(static_cast<int>(width)) << name << std::right << std::setw(14)
          << objects << std::setw(14) << bytes << '\n';
  };
  row("type", "live objects", "live bytes");
  for (type_stats const& type : stats.by_type)
    row(type.name, std::to_string(type.live_objects), spell_bytes(type.live_bytes));
  row("total", std::to_string(stats.live_objects), spell_bytes(stats.live_bytes));
  table << spell_bytes(stats.mapped_bytes) << " mapped, of at most " << spell_bytes(stats.max_bytes)
        << "; " << spell_bytes(stats.free_bytes) << " in free pages; "
        << spell_bytes(stats.metadata_bytes) << " of metadata\n";
  return out << table.str();
}

}  // namespace polyheap
