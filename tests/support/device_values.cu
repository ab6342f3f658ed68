#include "device_values.hpp"

#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace test {

#if POLYHEAP_CUDA

void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void wait_for_device() { check_cuda(cudaDeviceSynchronize()); }

std::shared_ptr<void> allocate_on_device(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes));
  std::shared_ptr<void> owner(memory, [](void* block) { cudaFree(block); });
  check_cuda(cudaMemset(memory, 0, bytes));
  wait_for_device();
  return owner;
}

void copy_to_host(void* host, void const* device, std::size_t bytes) {
  wait_for_device();
  if (bytes != 0) check_cuda(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}

#else

void wait_for_device() {}

std::shared_ptr<void> allocate_on_device(std::size_t bytes) {
  return {std::calloc(bytes, 1), [](void* block) { std::free(block); }};
}

void copy_to_host(void* host, void const* device, std::size_t bytes) {
  if (bytes != 0) std::memcpy(host, device, bytes);
}

#endif

}  // namespace test
