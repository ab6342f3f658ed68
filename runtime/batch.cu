#include "batch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "device_context.hpp"
#include "text.hpp"

namespace polyheap::detail {
namespace {

constexpr size_t argument_alignment = alignof(std::max_align_t);
constexpr size_t most_queued_bytes = size_t{64} << 20;

struct batch_queue {
  batch_target target{};
  std::vector<queued_emplace> emplaces;
  std::vector<std::byte> arguments;
};

// Trivial types, since static containers flush after a thread's own objects have been destroyed.
thread_local u32 open_scopes = 0;
thread_local batch_queue* pending = nullptr;
thread_local u64 serial = 0;
std::atomic<u64> serials{0};

}  // namespace

bool batching() noexcept { return open_scopes != 0; }
void open_batch() noexcept { ++open_scopes; }
u64 batch_serial() noexcept { return pending != nullptr ? serial : 0; }

void close_batch() noexcept {
  if (--open_scopes == 0) without_throwing(flush_batch);
}

void enqueue_emplace(batch_target target, placement where, uintptr_t thunk,
                     std::span<std::byte const> arguments) {
  if (pending != nullptr &&
      (pending->target != target ||
       pending->emplaces.size() * sizeof(queued_emplace) + pending->arguments.size() >
           most_queued_bytes)) {
    flush_batch();
  }
  if (pending == nullptr) {
    pending = new batch_queue{target, {}, {}};
    serial = ++serials;
  }
  size_t const offset = align_up(pending->arguments.size(), argument_alignment);
  pending->arguments.resize(offset);
  pending->arguments.insert(pending->arguments.end(), arguments.begin(), arguments.end());
  bool const in_turn =
      device_context::current().names_heap_memory(arguments.data(), arguments.size());
  pending->emplaces.push_back({where, thunk, offset, in_turn});
}

void flush_batch() {
  if (pending == nullptr) return;
  batch_target const target = pending->target;
  trace_scope const trace("batch");
  device_scope const scope(target.device);
  refuse_capture(target.stream, "a batch of emplaces");
  size_t const list_bytes =
      align_up(pending->emplaces.size() * sizeof(queued_emplace), argument_alignment);
  device_buffer const on_device(list_bytes + pending->arguments.size(), 1);

  std::unique_ptr<batch_queue> const queue(std::exchange(pending, nullptr));
  for (queued_emplace& each : queue->emplaces) each.arguments += list_bytes;
  copy_bytes(on_device.as<char>(), queue->emplaces.data(),
             queue->emplaces.size() * sizeof(queued_emplace), target.stream);
  copy_bytes(on_device.as<char>() + list_bytes, queue->arguments.data(), queue->arguments.size(),
             target.stream);
  prepare_launch(*target.kernels->home, target.stream, queue->emplaces.size());
  target.kernels->run_batch(target.stream, on_device.as<queued_emplace>(), queue->emplaces.size(),
                            std::ranges::any_of(queue->emplaces, &queued_emplace::in_turn));
  wait_for(target.stream);
}

}  // namespace polyheap::detail
