// The platform on a CPU: OpenMP for kernels, and mmap for the address range.
#include <polyheap/detail/heap/heap_table.hpp>
#include <polyheap/detail/platform/kernel.hpp>
#include <polyheap/error.hpp>

#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>
#include <vector>

#include "memory.hpp"

struct CUstream_st {};

namespace polyheap::detail {
namespace {

constexpr size_t buffer_alignment = 256;  // as cudaMalloc's

thread_local cpu_task current_task;

void* map_nothing(void* at, size_t bytes, int flags) {
  return mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

void* allocate_array(size_t count, size_t element_bytes) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes) || bytes > device_memory_bytes())
    throw_no_device_memory(count, element_bytes);
  if (bytes == 0) return nullptr;
  void* const memory = std::aligned_alloc(buffer_alignment, align_up(bytes, buffer_alignment));
  if (memory == nullptr) throw_no_device_memory(count, element_bytes);
  return memory;
}

}  // namespace

cpu_task const& this_cpu_task() noexcept { return current_task; }

u32 this_cpu_thread() noexcept {
  static std::atomic<u32> threads{0};
  thread_local u32 const own = threads.fetch_add(1, std::memory_order_relaxed);
  return own;
}

void run_cpu_tasks(u32 blocks, void (*task)(void const*), void const* context) noexcept {
  static std::atomic<u64> launches{0};
  u64 const launch = launches.fetch_add(1, std::memory_order_relaxed) + 1;
  auto const run_block = [&](u32 block) {
    cpu_task const outer = std::exchange(current_task, {launch, block, blocks});
    task(context);
    current_task = outer;
  };
  if (blocks == 1) return run_block(0);
#pragma omp parallel for schedule(dynamic)
  for (u32 block = 0; block < blocks; ++block) run_block(block);
}

int current_device() { return 0; }
int device_count() { return 1; }
void make_current(int /*device*/) {}
device_scope::device_scope(int device) : previous_(device), device_(device) {}
device_scope::~device_scope() = default;
trace_scope::trace_scope(char const* /*name*/) noexcept {}
trace_scope::~trace_scope() = default;
outside_capture::outside_capture() noexcept = default;
outside_capture::~outside_capture() = default;

u32 resident_blocks() { return 8 * static_cast<u32>(omp_get_max_threads()); }
bool is_capturing(stream_ref /*stream*/) { return false; }
void wait_for(stream_ref /*stream*/) {}
void wait_for_device() {}
bool device_responds() noexcept { return true; }

void copy_bytes(void* to, void const* from, size_t bytes, stream_ref /*stream*/) {
  if (bytes != 0) std::memcpy(to, from, bytes);
}

void zero_bytes(void* first, size_t bytes, stream_ref /*stream*/) { std::memset(first, 0, bytes); }

device_buffer::device_buffer(size_t count, size_t element_bytes)
    : memory_(allocate_array(count, element_bytes)), bytes_(count * element_bytes) {}

void device_buffer::freer::operator()(void* memory) const noexcept { std::free(memory); }

scratch_buffer::scratch_buffer(size_t count, size_t element_bytes, stream_ref stream)
    : memory_(allocate_array(count, element_bytes), {stream.get()}) {}

void scratch_buffer::freer::operator()(void* memory) const noexcept { std::free(memory); }

void trim_scratch() {}

// A counting sort for each digit, from the lowest.
void sort_by_key(u32* keys, u64* values, u64 count, u32 key_bits, stream_ref stream) {
  constexpr u32 digit_bits = 12;
  scratch_buffer const old_keys(count, sizeof(u32), stream);
  scratch_buffer const old_values(count, sizeof(u64), stream);
  for (u32 shift = 0; shift < key_bits; shift += digit_bits) {
    u32 const mask = low_mask(std::min(digit_bits, key_bits - shift));
    copy_bytes(old_keys.as<u32>(), keys, count * sizeof(u32), stream);
    copy_bytes(old_values.as<u64>(), values, count * sizeof(u64), stream);
    std::vector<u64> next(mask + 1);
    for (u64 i = 0; i < count; ++i) ++next[keys[i] >> shift & mask];
    exclusive_sum(next.data(), next.size(), stream);
    for (u64 i = 0; i < count; ++i) {
      u64 const place = next[old_keys.as<u32>()[i] >> shift & mask]++;
      keys[place] = old_keys.as<u32>()[i];
      values[place] = old_values.as<u64>()[i];
    }
  }
}

void exclusive_sum(u64* values, u64 count, stream_ref /*stream*/) {
  u64 sum = 0;
  for (u64 i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
}

void* allocate_pinned(size_t bytes) {
  return ::operator new(bytes, std::align_val_t{buffer_alignment});
}

void free_pinned(void* memory) noexcept {
  ::operator delete(memory, std::align_val_t{buffer_alignment});
}

// Under a limit on address space, a heap leaves most of that to the rest of the program.
size_t device_memory_bytes() {
  auto const memory =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return std::min<size_t>(memory, addresses.rlim_cur / 4);
}

char* reserve_addresses(size_t bytes) {
  void* const mapping = map_nothing(nullptr, bytes + address_granule, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto const address = reinterpret_cast<uintptr_t>(mapping);
  size_t const skipped = align_up<uintptr_t>(address, address_granule) - address;
  char* const first = static_cast<char*>(mapping) + skipped;
  if (skipped != 0) munmap(mapping, skipped);
  munmap(first + bytes, address_granule - skipped);
  return first;
}

void release_addresses(char* first, size_t bytes) noexcept { munmap(first, bytes); }

bool map_memory(char* first, size_t bytes) {
  return mprotect(first, bytes, PROT_READ | PROT_WRITE) == 0;
}

bool map_zeroed_memory(char* first, size_t bytes, stream_ref /*stream*/) {
  return map_memory(first, bytes);
}

void unmap_memory(char* first, size_t bytes) noexcept {
  permit_access(first, bytes);
  map_nothing(first, bytes, MAP_FIXED);
}

void fit_stack_to_code() {}

// A thread's stack cannot grow once it runs, so this can only check that it is large enough.
void raise_stack_limit(size_t bytes) {
  size_t least = ~size_t{0};
#pragma omp parallel reduction(min : least)
  {
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &least);
    pthread_attr_destroy(&attributes);
  }
  if (bytes > least) {
    throw out_of_memory("polyheap: reserve_stack() asked for " + std::to_string(bytes) +
                        " bytes, but a thread has a stack of " + std::to_string(least) +
                        ". Raise `ulimit -s` and OMP_STACKSIZE.");
  }
}

bool may_run_thrust_functor() noexcept { return omp_get_level() != 0; }
bool is_host_memory(void const* /*address*/) noexcept { return true; }

}  // namespace polyheap::detail

namespace polyheap {

stream::stream() : native_(new CUstream_st) {}

void stream::closer::operator()(CUstream_st* native) const noexcept { delete native; }

}  // namespace polyheap
