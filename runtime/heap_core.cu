#include "heap_core.hpp"

#include <polyheap/detail/heap/checked.hpp>
#include <polyheap/detail/platform/kernel.hpp>

#include <cstdlib>
#include <iostream>
#include <span>
#include <string_view>

#include "platform/memory.hpp"

namespace polyheap::detail {
namespace {

constexpr u32 least_headroom_pages = (12U << 20) / page_bytes;
constexpr u64 most_expected_bytes = u64{1} << 30;

// compute-sanitizer knows only the memory that was mapped when a kernel began. With this variable,
// such kernels end before they can be given the new pages.
bool growth_blocks() {
  char const* const setting = std::getenv("POLYHEAP_BLOCKING_GROWTH");
  return setting != nullptr && std::string_view(setting) == "1";
}

struct start_body {
  POLYHEAP_DEVICE static void run(heap_view heap, device_state* device, fault* faults,
                                  u32* published, u32 max_pages) {
    heap_state& state = heap.state();
    for_each_index(fixed_bins, [&](size_t index) {
      bin_view const fixed = bin_view::fixed(static_cast<u32>(index));
      bin& home = heap.bin_at(fixed.tag);
      home.slot_bytes = fixed.slot_bytes;
      home.capacity = fixed.capacity;
      home.kind = index < size_classes ? bin_kind::raw : bin_kind::internal;
      if (index != 0) return;
      state.device = device;
      state.faults = {{}, faults, &state.mapped_pages};
      state.published_used_pages = published;
      state.max_pages = max_pages;
    });
  }
};

struct raise_limit_body {
  POLYHEAP_DEVICE static void run(heap_view heap, page_span added) {
    atomically(heap.state().page_limit).fetch_max(added.end(), release);
    atomically(heap.state().mapped_pages).fetch_add(added.pages, relaxed);
  }
};

struct add_pages_body {
  POLYHEAP_DEVICE static void run(heap_view heap, page_span added) {
    for_each_index(added.pages, [&](size_t i) {
      return_page(heap, added.first + static_cast<u32>(i), unmapped_tag);
    });
  }
};

struct drain_body {
  POLYHEAP_DEVICE static void run(heap_view heap) {
    for_each_index(quarantine_slots, [&](size_t i) {
      checked_block::replace_quarantined(heap, static_cast<u32>(i), nullptr);
    });
  }
};

struct reclaim_body {
  POLYHEAP_DEVICE static void run(heap_view heap, u32 limit) {
    for_each_index(limit, [&](size_t page) { reclaim_page(heap, static_cast<u32>(page)); });
  }
};

// Takes each chunk out of use if all its pages are free, and otherwise sets its size to 0.
struct withdraw_chunks_body {
  POLYHEAP_DEVICE static void run(heap_view heap, page_span* chunks, u64 count) {
    for_each_index(count, [&](size_t i) {
      page_span& chunk = chunks[i];
      if (!try_claim_span(heap, chunk.first, chunk.pages, unmapped_tag, unmapped_tag)) {
        chunk.pages = 0;
        return;
      }
      atomically(heap.state().mapped_pages).fetch_sub(chunk.pages, relaxed);
      publish_used_pages(heap, peek(heap.state().used_pages));
    });
  }
};

}  // namespace

heap_core::heap_core(u32 initial_pages, u32 max_pages, bool checked)
    : space_(initial_pages, max_pages, context_.service()),
      view_{reinterpret_cast<uintptr_t>(space_.base()) | (checked ? 1 : 0)},
      initial_pages_(initial_pages) {
  run_blocks<start_body>(context_.service(), 1, view_, context_.state(), faults_.details(),
                         published_.as<u32>(), space_.max_pages());
  if (map_pages(0, initial_pages) < initial_pages) {
    throw out_of_memory("polyheap: the device has no room for a heap of " +
                        spell_bytes(u64{initial_pages} * page_bytes) +
                        ". Lower heap_options::initial_bytes, or free device memory.");
  }
  context_.add(*this);
}

heap_core::~heap_core() {
  bool responds = false;
  std::optional<device_scope> scope;
  without_throwing([&] {
    scope.emplace(device_);
    responds = device_responds();
    if (responds) report_last_words();
  });
  context_.remove(*this);
  if (!responds) space_.abandon();
}

void heap_core::report_last_words() {
  if (view_.checked()) {
    inspect_quarantine(*this);
    if (heap_stats const left = collect_stats(*this); left.live_objects != 0) {
      std::cerr << "polyheap: a checked heap died with " << left.live_objects
                << " leaked objects:\n"
                << left;
    }
  }
  for (u32 log = 0; log < 2 * fault_kinds; ++log) without_throwing([&] { throw_faults(); });
}

size_t heap_core::metadata_bytes() {
  std::scoped_lock const lock(mutex_);
  return space_.metadata_bytes();
}

heap_table::row heap_core::table_row() const noexcept {
  return {heap_table::row::range_of(view_, u64{max_pages()} * page_bytes),
          u64{page_limit()} * page_bytes};
}

bool heap_core::spans(uintptr_t address) const noexcept {
  return address - reinterpret_cast<uintptr_t>(view_.base()) < u64{max_pages()} * page_bytes;
}

u32 heap_core::published_used_pages() const noexcept {
  u32 const used = atomically_with_host(*published_.as<u32>()).load(relaxed);
  return used <= max_pages() ? used : 0;  // a free may be counted just before its allocation
}

u32 heap_core::published_free_pages() const noexcept {
  u32 const mapped = mapped_pages();
  return mapped - std::min(mapped, published_used_pages());
}

u64 heap_core::map_pages(u32 from, u64 pages) {
  trace_scope const trace("grow");
  outside_capture const allowed;
  stream_ref const service = context_.service();
  u64 added = 0;
  while (added < pages) {
    page_span const chunk = space_.map_chunk(
        from, static_cast<u32>(std::min<u64>(pages - added, max_pages())), service);
    if (chunk.pages == 0) break;
    if (growth_blocks()) wait_for_device();
    run_one_thread<raise_limit_body>(service, view_, chunk);
    run_blocks<add_pages_body>(service, blocks_for(chunk.pages), view_, chunk);
    from = chunk.end();
    added += chunk.pages;
  }
  if (added == 0) return 0;
  wait_for(service);
  page_limit_ = std::max(page_limit(), from);
  mapped_pages_ += static_cast<u32>(added);
  context_.note_growth();
  return added;
}

bool heap_core::grow(u64 pages) {
  std::scoped_lock const lock(mutex_);
  return map_pages(0, pages) != 0;
}

void heap_core::want_free(u64 pages) {
  if (published_free_pages() >= pages || mapped_pages() == max_pages()) return;
  std::scoped_lock const lock(mutex_);
  if (u32 const free = published_free_pages(); free < pages) map_pages(0, pages - free);
}

u32 heap_core::want_run(u64 pages) {
  std::scoped_lock const lock(mutex_);
  std::vector<page_census> const census = take_census(*this);
  auto const free = static_cast<u32>(
      std::ranges::count_if(census, [](page_census const& page) { return page.free != 0; }));

  // The first long enough stretch of free and unmapped pages, and how many of it are unmapped.
  u32 first = 0;
  u64 unmapped = 0;
  u32 end = 0;
  for (; end < census.size() && end - first < pages; ++end) {
    if (census[end].tag == unmapped_tag) {
      ++unmapped;
    } else if (census[end].free == 0) {
      first = end + 1;
      unmapped = 0;
    }
  }
  u64 added = 0;
  if (first + pages <= max_pages()) added = map_pages(first, unmapped + pages - (end - first));
  if (free + added < pages) added += map_pages(0, pages - free - added);
  return free + static_cast<u32>(added);
}

void heap_core::keep_headroom(stream_ref stream, u64 threads) {
  u32 const used = published_used_pages();
  u32 const before = last_used_pages_.exchange(used, std::memory_order_relaxed);
  u32 const faded = recent_rise_.load(std::memory_order_relaxed) * 63 / 64;
  u32 const rise = std::max(used - std::min(used, before), faded);
  recent_rise_.store(rise, std::memory_order_relaxed);

  auto const per_thread = static_cast<u64>(bytes_per_thread_.load(std::memory_order_relaxed));
  u64 const expected =
      std::min(std::min(threads, most_expected_bytes) * per_thread, most_expected_bytes);
  u64 const wanted = least_headroom_pages + u64{2} * rise + pages_for(expected);
  if (published_free_pages() < wanted && !is_capturing(stream)) want_free(wanted + wanted / 8);
}

void heap_core::discount_rise() noexcept {
  last_used_pages_.store(published_used_pages(), std::memory_order_relaxed);
}

void heap_core::release_idle_memory(stream_ref stream) {
  if (view_.checked()) run_blocks<drain_body>(stream, blocks_for(quarantine_slots), view_);
  run_blocks<reclaim_body>(stream, blocks_for(page_limit()), view_, page_limit());
}

void heap_core::trim() {
  stream_ref const service = context_.service();
  std::scoped_lock const lock(mutex_);
  release_idle_memory(service);
  std::vector<page_census> const census = take_census(*this);
  std::vector<page_span> idle;
  for (auto const& [first, pages] : space_.chunks()) {
    auto const is_free = [](page_census const& page) { return page.tag == free_tag; };
    if (first >= initial_pages_ && std::all_of(&census[first], &census[first] + pages, is_free))
      idle.push_back({first, pages});
  }
  recent_rise_ = 0;
  if (idle.empty()) return;

  // Another thread's kernel may have entered a chunk since the census, so the device decides.
  mailbox const verdicts(idle.size() * sizeof(page_span));
  std::ranges::copy(idle, verdicts.as<page_span>());
  run_blocks<withdraw_chunks_body>(service, blocks_for(idle.size()), view_,
                                   verdicts.as<page_span>(), u64{idle.size()});
  wait_for(service);
  for (page_span const chunk : std::span(verdicts.as<page_span>(), idle.size())) {
    if (chunk.pages != 0) space_.unmap_chunk(chunk.first);
    mapped_pages_ -= chunk.pages;
  }
  discount_rise();
}

heap_limits heap_core::limits(bool could_not_grow) {
  std::scoped_lock const lock(mutex_);
  return {u64{max_pages()} * page_bytes, space_.device_is_full(), could_not_grow};
}

void heap_core::throw_no_room(std::string const& request) {
  throw out_of_memory("polyheap: out of memory. There is no room for " + request + ". " +
                      explain_limit(limits(true)));
}

void heap_core::throw_faults() {
  stream_ref const service = context_.service();
  std::optional<counted_fault> recorded = faults_.take(&view_.state().faults, service);
  if (!recorded) recorded = context_.take_stray();
  if (recorded) throw_fault(*recorded, limits(false), service);
}

}  // namespace polyheap::detail
