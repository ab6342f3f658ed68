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

#include "memory.hpp"

struct CUstream_st {};

namespace polyheap::detail {
namespace {

constexpr size_t buffer_alignment = 256;  // as cudaMalloc's

thread_local cpu_task current_task;

void* map_nothing(void* at, size_t bytes, int flags) {
  return mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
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

device_buffer::device_buffer(size_t count, size_t element_bytes) {
  if (count == 0) return;
  if (!__builtin_mul_overflow(count, element_bytes, &bytes_) && bytes_ <= device_memory_bytes()) {
    memory_.reset(std::aligned_alloc(buffer_alignment, align_up(bytes_, buffer_alignment)));
  }
  if (!memory_) throw_no_device_memory(count, element_bytes);
}

void device_buffer::freer::operator()(void* memory) const noexcept { std::free(memory); }

void* allocate_pinned(size_t bytes) {
  return ::operator new(bytes, std::align_val_t{buffer_alignment});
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

}  // namespace polyheap::detail

namespace polyheap {

stream::stream() : native_(new CUstream_st) {}

void stream::closer::operator()(CUstream_st* native) const noexcept { delete native; }

}  // namespace polyheap
