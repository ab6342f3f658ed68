/// \file
/// Plain `new` and `delete` on the default heap, for existing code.
#pragma once

#include <polyheap/heap_ref.hpp>

#include <cuda/std/__new_>

namespace polyheap {

/// A base class whose `new` and `delete` use the default heap in device code.
///
/// `new` returns null when there is no room, and then runs no constructor. `new (ref) T` takes the
/// block from another heap. The objects are raw blocks: free them with `delete`, not destroy().
/// Host code of the cuda back end gets ordinary host memory.
struct heap_allocated {
  /// \cond
  using size_type = cuda::std::size_t;

  POLYHEAP_FN static void* operator new(size_type bytes) noexcept {
    return obtain(bytes, detail::natural_alignment(bytes));
  }
  POLYHEAP_FN static void* operator new[](size_type bytes) noexcept { return obtain(bytes, 16); }
  POLYHEAP_FN static void* operator new(size_type bytes, std::align_val_t alignment) noexcept {
    return obtain(bytes, static_cast<size_type>(alignment));
  }
  POLYHEAP_FN static void* operator new[](size_type bytes, std::align_val_t alignment) noexcept {
    return obtain(bytes, static_cast<size_type>(alignment));
  }
  POLYHEAP_FN static void* operator new(size_type bytes, heap_ref heap) noexcept {
    return heap.allocate(bytes);
  }
  POLYHEAP_FN static void* operator new[](size_type bytes, heap_ref heap) noexcept {
    return heap.allocate(bytes, 16);
  }
  POLYHEAP_FN static void* operator new(size_type bytes, std::align_val_t alignment,
                                        heap_ref heap) noexcept {
    return heap.allocate(bytes, static_cast<size_type>(alignment));
  }
  POLYHEAP_FN static void* operator new[](size_type bytes, std::align_val_t alignment,
                                          heap_ref heap) noexcept {
    return heap.allocate(bytes, static_cast<size_type>(alignment));
  }
  POLYHEAP_FN static void* operator new(size_type /*bytes*/, void* place) noexcept { return place; }
  POLYHEAP_FN static void* operator new[](size_type /*bytes*/, void* place) noexcept {
    return place;
  }

  POLYHEAP_FN static void operator delete(void* block) noexcept { relinquish(block); }
  POLYHEAP_FN static void operator delete[](void* block) noexcept { relinquish(block); }
  POLYHEAP_FN static void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete[](void* block, std::align_val_t /*alignment*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete(void* block, heap_ref /*heap*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete[](void* block, heap_ref /*heap*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete(void* block, std::align_val_t /*alignment*/,
                                          heap_ref /*heap*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete[](void* block, std::align_val_t /*alignment*/,
                                            heap_ref /*heap*/) noexcept {
    relinquish(block);
  }
  POLYHEAP_FN static void operator delete(void* /*block*/, void* /*place*/) noexcept {}
  POLYHEAP_FN static void operator delete[](void* /*block*/, void* /*place*/) noexcept {}
  /// \endcond

private:
  POLYHEAP_FN static void* obtain(size_type bytes, size_type alignment) noexcept {
#if POLYHEAP_DETAIL_KERNEL_PASS
    return default_heap_ref().allocate(bytes, alignment);
#else
    return std::aligned_alloc(alignment, detail::align_up(bytes, alignment));
#endif
  }

  POLYHEAP_FN static void relinquish(void* block) noexcept {
#if POLYHEAP_DETAIL_KERNEL_PASS
    polyheap::deallocate(block);
#else
    std::free(block);
#endif
  }
};

}  // namespace polyheap
