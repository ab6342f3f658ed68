// Tells AddressSanitizer which bytes of a heap may be used.
#pragma once

#include <polyheap/config.hpp>

#if !POLYHEAP_CUDA
// Weak, so that a runtime library built without the sanitizer agrees with a program built with it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(void const volatile*, cuda::std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(void const volatile*,
                                                            cuda::std::size_t);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
#endif

namespace polyheap::detail {

#if POLYHEAP_CUDA
POLYHEAP_DETAIL_INLINE bool under_address_sanitizer() { return false; }
POLYHEAP_DETAIL_INLINE void forbid_access(void const* /*first*/, size_t /*bytes*/) {}
POLYHEAP_DETAIL_INLINE void permit_access(void const* /*first*/, size_t /*bytes*/) {}
#else
inline bool under_address_sanitizer() { return &__asan_poison_memory_region != nullptr; }
inline void forbid_access(void const* first, size_t bytes) {
  if (under_address_sanitizer()) __asan_poison_memory_region(first, bytes);
}
inline void permit_access(void const* first, size_t bytes) {
  if (under_address_sanitizer()) __asan_unpoison_memory_region(first, bytes);
}
#endif

}  // namespace polyheap::detail
