// The platform on CUDA. Driver functions come through the runtime, so no driver is needed to start.
#include <polyheap/detail/heap/heap_table.hpp>
#include <polyheap/detail/platform/kernel.hpp>
#include <polyheap/error.hpp>

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/uio.h>
#include <unistd.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <atomic>
#include <cerrno>
#include <mutex>
#include <string>

#include "memory.hpp"

namespace polyheap::detail {
namespace {

constinit std::atomic<bool> any_debug_code{false};

template <class Function>
Function driver_function(char const* name) {
  void* function = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), name);
  if (function == nullptr) throw cuda_error(std::string("polyheap: the CUDA driver lacks ") + name);
  return reinterpret_cast<Function>(function);
}

struct driver_api {
  PFN_cuMemAddressReserve_v10020 reserve =
      driver_function<decltype(reserve)>("cuMemAddressReserve");
  PFN_cuMemAddressFree_v10020 unreserve = driver_function<decltype(unreserve)>("cuMemAddressFree");
  PFN_cuMemCreate_v10020 create = driver_function<decltype(create)>("cuMemCreate");
  PFN_cuMemRelease_v10020 release = driver_function<decltype(release)>("cuMemRelease");
  PFN_cuMemMap_v10020 map = driver_function<decltype(map)>("cuMemMap");
  PFN_cuMemUnmap_v10020 unmap = driver_function<decltype(unmap)>("cuMemUnmap");
  PFN_cuMemSetAccess_v10020 set_access = driver_function<decltype(set_access)>("cuMemSetAccess");
  PFN_cuGetErrorString_v6000 describe = driver_function<decltype(describe)>("cuGetErrorString");
};

driver_api const& driver() {
  static driver_api const api;
  return api;
}

// False if memory ran out.
bool check_driver(CUresult status, char const* doing) {
  if (status == CUDA_SUCCESS || status == CUDA_ERROR_OUT_OF_MEMORY) return status == CUDA_SUCCESS;
  char const* text = "unknown error";
  driver().describe(status, &text);
  throw cuda_error(std::string("polyheap: the CUDA driver failed while ") + doing + ": " + text);
}

// The library's own, so that the threshold of the device's default pool stays the user's.
cudaMemPool_t scratch_pool(bool make) {
  static std::mutex mutex;
  static std::array<cudaMemPool_t, max_devices> pools{};
  int const device = current_device();
  std::scoped_lock const lock(mutex);
  if (make && pools[device] == nullptr) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check_cuda(cudaMemPoolCreate(&pools[device], &properties), "making a memory pool");
    cuuint64_t kept = cuuint64_t{512} << 20;
    check_cuda(cudaMemPoolSetAttribute(pools[device], cudaMemPoolAttrReleaseThreshold, &kept),
               "setting up a memory pool");
  }
  return pools[device];
}

// Runs a CUB algorithm, which is `run(memory, bytes)`.
template <class Run>
void with_cub_storage(stream_ref stream, char const* doing, Run run) {
  size_t bytes = 0;
  check_cuda(run(nullptr, bytes), doing);
  scratch_buffer const storage(std::max<size_t>(bytes, 1), 1, stream);
  check_cuda(run(storage.as<void>(), bytes), doing);
}

nvtxDomainHandle_t trace_domain() {
  static nvtxDomainHandle_t const domain = nvtxDomainCreateA("polyheap");
  return domain;
}

}  // namespace

void check_cuda(int status, char const* doing) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  auto const code = static_cast<cudaError_t>(status);
  std::string const detail = std::string(cudaGetErrorName(code)) + ": " + cudaGetErrorString(code);
  if (code == cudaErrorNoDevice || code == cudaErrorInsufficientDriver ||
      code == cudaErrorStubLibrary) {
    throw cuda_error(std::string("polyheap: found ") +
                     (code == cudaErrorNoDevice
                          ? "no GPU"
                          : "no CUDA driver that supports this CUDA version, and so no GPU") +
                     " (" + detail +
                     "). To run without a GPU, build for the cpu back end: "
                     "polyheap_add_executable(name BACKEND cpu ...).");
  }
  throw cuda_error(std::string("polyheap: CUDA failed while ") + doing + " (" + detail + ").");
}

int current_device() {
  int device = 0;
  check_cuda(cudaGetDevice(&device), "looking for a device");
  if (device >= max_devices) throw usage_error("polyheap: only the first 64 devices can be used.");
  return device;
}

int device_count() {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "counting devices");
  return count;
}

void make_current(int device) { check_cuda(cudaSetDevice(device), "changing the device"); }

device_scope::device_scope(int device) : previous_(current_device()), device_(device) {
  if (device_ != previous_) make_current(device_);
}

device_scope::~device_scope() {
  if (device_ != previous_) static_cast<void>(cudaSetDevice(previous_));
}

trace_scope::trace_scope(char const* name) noexcept {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(trace_domain(), &event);
}

trace_scope::~trace_scope() { nvtxDomainRangePop(trace_domain()); }

outside_capture::outside_capture() noexcept {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  previous_mode_ = mode;
}

outside_capture::~outside_capture() {
  auto mode = static_cast<cudaStreamCaptureMode>(previous_mode_);
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
}

u32 resident_blocks() {
  static std::array<std::atomic<u32>, max_devices> known{};
  int const device = current_device();
  if (known[device].load(std::memory_order_relaxed) == 0) {
    int sms = 0;
    int threads = 0;
    check_cuda(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device),
               "counting SMs");
    check_cuda(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device),
               "counting threads");
    known[device].store(sms * (threads / block_threads), std::memory_order_relaxed);
  }
  return known[device].load(std::memory_order_relaxed);
}

bool is_capturing(stream_ref stream) {
  cudaStreamCaptureStatus status{};
  cudaError_t const result = cudaStreamIsCapturing(stream.get(), &status);
  if (result ==
      cudaErrorStreamCaptureImplicit) {  // the legacy stream, while a blocking one is captured
    static_cast<void>(cudaGetLastError());
    return true;
  }
  check_cuda(result, "querying a stream");
  return status != cudaStreamCaptureStatusNone;
}

void wait_for(stream_ref stream) {
  check_cuda(cudaStreamSynchronize(stream.get()), "waiting for a stream");
}
void wait_for_device() { check_cuda(cudaDeviceSynchronize(), "waiting for the device"); }

bool device_responds() noexcept {
  if (cudaDeviceSynchronize() == cudaSuccess) return true;
  static_cast<void>(cudaGetLastError());
  return false;
}

void copy_bytes(void* to, void const* from, size_t bytes, stream_ref stream) {
  if (bytes != 0)
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()), "copying");
}

void zero_bytes(void* first, size_t bytes, stream_ref stream) {
  check_cuda(cudaMemsetAsync(first, 0, bytes, stream.get()), "zeroing memory");
}

// `allocate(&memory, bytes)` is a CUDA call.
template <class Allocate>
static void* allocate_array(size_t count, size_t element_bytes, Allocate allocate) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes) || bytes > max_heap_bytes)
    throw_no_device_memory(count, element_bytes);
  if (bytes == 0) return nullptr;
  outside_capture const allowed;
  void* memory = nullptr;
  cudaError_t const status = allocate(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    throw_no_device_memory(count, element_bytes);
  }
  check_cuda(status, "allocating device memory");
  return memory;
}

device_buffer::device_buffer(size_t count, size_t element_bytes)
    : memory_(
          allocate_array(count, element_bytes,
                         [](void** memory, size_t bytes) { return cudaMalloc(memory, bytes); })),
      bytes_(count * element_bytes) {}

void device_buffer::freer::operator()(void* memory) const noexcept {
  if (cudaFree(memory) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

scratch_buffer::scratch_buffer(size_t count, size_t element_bytes, stream_ref stream)
    : memory_(allocate_array(count, element_bytes,
                             [&](void** memory, size_t bytes) {
                               return cudaMallocFromPoolAsync(memory, bytes, scratch_pool(true),
                                                              stream.get());
                             }),
              {stream.get()}) {}

void scratch_buffer::freer::operator()(void* memory) const noexcept {
  if (cudaFreeAsync(memory, stream) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

void trim_scratch() {
  if (cudaMemPool_t const pool = scratch_pool(false))
    check_cuda(cudaMemPoolTrimTo(pool, 0), "trimming a memory pool");
}

void sort_by_key(u32* keys, u64* values, u64 count, u32 key_bits, stream_ref stream) {
  if (count < 2 || key_bits == 0) return;
  scratch_buffer const other_keys(count, sizeof(u32), stream);
  scratch_buffer const other_values(count, sizeof(u64), stream);
  cub::DoubleBuffer<u32> both_keys(keys, other_keys.as<u32>());
  cub::DoubleBuffer<u64> both_values(values, other_values.as<u64>());
  with_cub_storage(stream, "sorting", [&](void* storage, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, both_keys, both_values, count, 0,
                                           static_cast<int>(key_bits), stream.get());
  });
  if (both_keys.Current() != keys)
    copy_bytes(keys, both_keys.Current(), count * sizeof(u32), stream);
  if (both_values.Current() != values)
    copy_bytes(values, both_values.Current(), count * sizeof(u64), stream);
}

void exclusive_sum(u64* values, u64 count, stream_ref stream) {
  with_cub_storage(stream, "summing", [&](void* storage, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values, count, stream.get());
  });
}

void* allocate_pinned(size_t bytes) {
  outside_capture const allowed;
  void* memory = nullptr;
  cudaError_t const status =
      cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    throw out_of_memory("polyheap: the host cannot pin " + std::to_string(bytes) + " bytes.");
  }
  check_cuda(status, "pinning host memory");
  return memory;
}

void free_pinned(void* memory) noexcept {
  if (cudaFreeHost(memory) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

size_t device_memory_bytes() {
  size_t free = 0;
  size_t total = 0;
  check_cuda(cudaMemGetInfo(&free, &total), "asking for the size of device memory");
  return total;
}

char* reserve_addresses(size_t bytes) {
  CUdeviceptr first = 0;
  bool const reserved =
      check_driver(driver().reserve(&first, bytes, address_granule, 0, 0), "reserving addresses");
  return reserved ? reinterpret_cast<char*>(first) : nullptr;
}

void release_addresses(char* first, size_t bytes) noexcept {
  driver().unreserve(reinterpret_cast<CUdeviceptr>(first), bytes);
}

bool map_memory(char* first, size_t bytes) {
  int const device = current_device();
  check_cuda(cudaSetDevice(device), "binding the device's context");  // a new thread has none yet
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  CUmemGenericAllocationHandle memory = 0;
  if (!check_driver(driver().create(&memory, bytes, &properties, 0), "allocating memory"))
    return false;

  auto const address = reinterpret_cast<CUdeviceptr>(first);
  CUresult status = driver().map(address, bytes, 0, memory, 0);
  driver().release(memory);  // the mapping keeps it
  if (status == CUDA_SUCCESS) {
    CUmemAccessDesc const access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    status = driver().set_access(address, bytes, &access, 1);
    if (status != CUDA_SUCCESS) unmap_memory(first, bytes);
  }
  return check_driver(status, "mapping memory");
}

bool map_zeroed_memory(char* first, size_t bytes, stream_ref stream) {
  if (!map_memory(first, bytes)) return false;
  zero_bytes(first, bytes, stream);
  return true;
}

void unmap_memory(char* first, size_t bytes) noexcept {
  driver().unmap(reinterpret_cast<CUdeviceptr>(first), bytes);
}

void raise_stack_limit(size_t bytes) {
  size_t limit = 0;
  check_cuda(cudaDeviceGetLimit(&limit, cudaLimitStackSize), "asking for the stack limit");
  if (bytes <= limit) return;
  cudaError_t const status = cudaDeviceSetLimit(cudaLimitStackSize, bytes);
  if (status == cudaErrorMemoryAllocation || status == cudaErrorInvalidValue) {
    static_cast<void>(cudaGetLastError());
    throw out_of_memory("polyheap: the device cannot give every resident thread a stack of " +
                        std::to_string(bytes) + " bytes. Ask reserve_stack() for less.");
  }
  check_cuda(status, "raising the stack limit");
}

bool note_debug_code() noexcept {
  any_debug_code.store(true, std::memory_order_relaxed);
  return true;
}

void fit_stack_to_code() {
  if (any_debug_code.load(std::memory_order_relaxed)) raise_stack_limit(8192);
}

// Only kernels ask these, and never in host code of this back end.
cpu_task const& this_cpu_task() noexcept {
  static constexpr cpu_task none;
  return none;
}
u32 this_cpu_thread() noexcept { return 0; }

bool may_run_thrust_functor() noexcept { return false; }

// CUDA does not know memory that a heap has given back, so Linux is asked to read it too.
bool is_host_memory(void const* address) noexcept {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, address) != cudaSuccess) {
    static_cast<void>(cudaGetLastError());
    return false;
  }
  if (attributes.type != cudaMemoryTypeUnregistered) return false;
  char byte = 0;
  iovec const to{&byte, 1};
  iovec const from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

}  // namespace polyheap::detail

namespace polyheap {

stream::stream() {
  cudaStream_t native = nullptr;
  detail::check_cuda(cudaStreamCreateWithFlags(&native, cudaStreamNonBlocking),
                     "creating a stream");
  native_.reset(native);
}

void stream::closer::operator()(cudaStream_t native) const noexcept {
  if (cudaStreamDestroy(native) != cudaSuccess) static_cast<void>(cudaGetLastError());
}

}  // namespace polyheap
