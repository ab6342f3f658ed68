// Shows a program two devices on one GPU, if POLYHEAP_TEST_STAND_IN_DEVICE is set.
//
// Device 1 is a second context on device 0. Like a real device, it has streams, code and variables
// of its own. The linker's --wrap sends here each call that takes or gives a device's number.
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <string_view>

extern "C" {
decltype(cudaGetDeviceCount) __real_cudaGetDeviceCount;
decltype(cudaGetDevice) __real_cudaGetDevice;
decltype(cudaSetDevice) __real_cudaSetDevice;
decltype(cudaDeviceGetAttribute) __real_cudaDeviceGetAttribute;
decltype(cudaMemPoolCreate) __real_cudaMemPoolCreate;
decltype(cudaGetDriverEntryPointByVersion) __real_cudaGetDriverEntryPointByVersion;
}

namespace {

bool stands_in() {
  static bool const wanted = std::getenv("POLYHEAP_TEST_STAND_IN_DEVICE") != nullptr;
  return wanted;
}

int real_device(int device) { return stands_in() && device == 1 ? 0 : device; }

template <class Function>
Function driver(char const* name) {
  void* function = nullptr;
  __real_cudaGetDriverEntryPointByVersion(name, &function, 12050, cudaEnableDefault, nullptr);
  return reinterpret_cast<Function>(function);
}

CUcontext second_context = nullptr;

CUresult create_memory(CUmemGenericAllocationHandle* memory, std::size_t bytes,
                       CUmemAllocationProp const* properties, unsigned long long flags) {
  CUmemAllocationProp real = *properties;
  real.location.id = real_device(real.location.id);
  return driver<PFN_cuMemCreate_v10020>("cuMemCreate")(memory, bytes, &real, flags);
}

// A heap gives access to its own device alone.
CUresult set_access(CUdeviceptr first, std::size_t bytes, CUmemAccessDesc const* access,
                    std::size_t count) {
  if (count != 1) return CUDA_ERROR_NOT_SUPPORTED;
  CUmemAccessDesc real = *access;
  real.location.id = real_device(real.location.id);
  return driver<PFN_cuMemSetAccess_v10020>("cuMemSetAccess")(first, bytes, &real, 1);
}

}  // namespace

extern "C" {

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
  cudaError_t const status = __real_cudaGetDeviceCount(count);
  if (status == cudaSuccess && stands_in()) *count = 2;
  return status;
}

cudaError_t __wrap_cudaGetDevice(int* device) {
  cudaError_t const status = __real_cudaGetDevice(device);
  if (status != cudaSuccess || second_context == nullptr) return status;
  CUcontext current = nullptr;
  driver<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent")(&current);
  if (current == second_context) *device = 1;
  return status;
}

// The driver and the runtime number their errors alike.
cudaError_t __wrap_cudaSetDevice(int device) {
  if (device == real_device(device)) return __real_cudaSetDevice(device);
  return static_cast<cudaError_t>(
      second_context != nullptr
          ? driver<PFN_cuCtxSetCurrent_v4000>("cuCtxSetCurrent")(second_context)
          : driver<PFN_cuCtxCreate_v12050>("cuCtxCreate")(&second_context, nullptr, 0, 0));
}

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return __real_cudaDeviceGetAttribute(value, attribute, real_device(device));
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* pool, cudaMemPoolProps const* properties) {
  cudaMemPoolProps real = *properties;
  real.location.id = real_device(real.location.id);
  return __real_cudaMemPoolCreate(pool, &real);
}

cudaError_t __wrap_cudaGetDriverEntryPointByVersion(char const* name, void** function,
                                                    unsigned version, unsigned long long flags,
                                                    cudaDriverEntryPointQueryResult* result) {
  cudaError_t const status =
      __real_cudaGetDriverEntryPointByVersion(name, function, version, flags, result);
  if (status != cudaSuccess || !stands_in()) return status;
  std::string_view const wanted = name;
  if (wanted == "cuMemCreate") *function = reinterpret_cast<void*>(&create_memory);
  if (wanted == "cuMemSetAccess") *function = reinterpret_cast<void*>(&set_access);
  return status;
}
}
