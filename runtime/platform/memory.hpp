// Address space and memory, as each back end provides them to the runtime.
#pragma once

#include <polyheap/detail/platform/host.hpp>

namespace polyheap::detail {

// All of the current device's memory.
size_t device_memory_bytes();

// Addresses with no memory behind them, at a multiple of 2 MiB. Null if there are not that many.
char* reserve_addresses(size_t bytes);
void release_addresses(char* first, size_t bytes) noexcept;

// Puts memory behind whole granules of 2 MiB. False if the device has too little left.
bool map_memory(char* first, size_t bytes);
bool map_zeroed_memory(char* first, size_t bytes, stream_ref stream);

// Undoes exactly one call that mapped memory.
void unmap_memory(char* first, size_t bytes) noexcept;

// Gives back what scratch buffers have left cached on the current device.
void trim_scratch();

void raise_stack_limit(size_t bytes);

// Raises it as far as the library needs if the program has debug device code.
void fit_stack_to_code();

// Whether CUDA still works. It does not after a crashed kernel, or late in the program's exit.
bool device_responds() noexcept;

// For a device_buffer that cannot be had.
[[noreturn]] void throw_no_device_memory(size_t count, size_t element_bytes);

}  // namespace polyheap::detail
