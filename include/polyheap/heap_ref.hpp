/// \file
/// A heap as device code sees it: raw blocks and objects.
#pragma once

#include <polyheap/detail/heap/blocks.hpp>
#include <polyheap/detail/heap/lookup.hpp>
#include <polyheap/detail/objects/create.hpp>

namespace polyheap {

/// A trivially copyable view of a heap, for kernels. It is valid until the heap dies.
///
/// Any subset of a warp may call, with different sizes and heaps. A call that fails returns null
/// and records a fault, which the next synchronising host call throws.
class heap_ref {
public:
  /// A view of no heap, to be assigned to.
  heap_ref() = default;

  /// \cond
  POLYHEAP_FN explicit heap_ref(detail::heap_view view) noexcept : view_(view) {}
  POLYHEAP_FN detail::heap_view view() const noexcept { return view_; }
  /// \endcond

  /// An uninitialised block, for polyheap::deallocate(). `alignment` is a power of two up to 64
  /// KiB.
  [[nodiscard]] POLYHEAP_DETAIL_INLINE void* allocate(cuda::std::size_t bytes,
                                                      cuda::std::size_t alignment) const {
    detail::require_device("heap_ref::allocate");
    return detail::allocate_block(view_, bytes, alignment);
  }

  /// A block that suits any type of this size that is not over-aligned: it is aligned to 16 bytes
  /// if `bytes` is a multiple of 16, and otherwise to 8.
  [[nodiscard]] POLYHEAP_DETAIL_INLINE void* allocate(cuda::std::size_t bytes) const {
    return allocate(bytes, detail::natural_alignment(bytes));
  }

  /// Builds a `T` that belongs to the caller, for polyheap::destroy().
  template <class T, class... Args>
  POLYHEAP_DETAIL_INLINE T* create(Args&&... args) const {
    detail::require_device("heap_ref::create");
    return detail::create_in_heap<T>(view_, cuda::std::forward<Args>(args)...);
  }

  /// Whether both view the same heap.
  POLYHEAP_FN friend bool operator==(heap_ref a, heap_ref b) noexcept {
    return a.view_.word == b.view_.word;
  }

private:
  detail::heap_view view_{};
};

/// The current device's default heap. Every library launch makes that heap; before a kernel of
/// your own uses it first, call polyheap::default_heap() on the host.
POLYHEAP_DETAIL_INLINE heap_ref default_heap_ref() { return heap_ref(detail::default_heap_view()); }

/// Frees a block from heap_ref::allocate(), of any heap, from any thread. Null is ignored. A
/// foreign, interior or freed address records an invalid_free and changes nothing.
POLYHEAP_DETAIL_INLINE void deallocate(void* block) {
  if (block == nullptr) return;
  detail::require_device("ph::deallocate");
  detail::heap_view const heap = detail::heap_of(block);
  if (!heap) return detail::record_stray(detail::fault_cause::foreign_address, block);
  detail::free_block(heap, block);
}

}  // namespace polyheap
