/// \file
/// An unordered population of polymorphic objects that are born and die in kernels.
#pragma once

#include <polyheap/object_container.hpp>
#include <polyheap/pool_ref.hpp>

namespace polyheap {

/// Objects of any classes derived from `Base`, in no order.
///
/// Kernels add objects through ref(), and end them with polyheap::retire() or polyheap::destroy().
/// The order of a pass, and which caller wins a retire(), vary from run to run. The destructor
/// destroys the objects and waits for the device.
template <class Base>
class object_pool : public object_container<Base> {
public:
  /// An empty pool on the default heap and the legacy stream.
  object_pool() : object_pool(default_heap()) {}

  /// An empty pool on the default heap.
  explicit object_pool(stream_ref stream) : object_pool(default_heap(), stream) {}

  /// An empty pool.
  explicit object_pool(heap& source, stream_ref stream = {})
      : object_container<Base>(source, stream, detail::bin_kind::pool_object) {}

  /// Builds a `T` on the device from trivially copyable arguments.
  ///
  /// Throws out_of_memory at once if there is no slot. Synchronises only now and then, to reserve
  /// more slots. Inside a polyheap::batch the construction is queued.
  template <class T, class... Args>
  POLYHEAP_DETAIL_PER_IMAGE handle<Base> emplace(Args const&... args) {
    return detail::emplace_in<Base, T>(this->owner_, args...);
  }

  /// The number of objects, without the retired ones. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE std::size_t size() const {
    return this->owner_.use()->count(nullptr);
  }

  /// Whether size() is 0. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE bool empty() const { return size() == 0; }

  /// Sets pages aside so that the next `more` creations of `T` cannot fail, or throws
  /// out_of_memory. The pool keeps that much room until clear(). Synchronises.
  template <class T>
  POLYHEAP_DETAIL_PER_IMAGE void reserve(std::size_t more) {
    detail::require_element<Base, T>();
    auto const target = this->owner_.use();
    target->reserve_objects(detail::record_on_device<T>(), detail::fixed_offset_of_base<Base, T>(),
                            more);
  }

  /// Destroys the retired objects, as the end of a pass does. Does not synchronise.
  POLYHEAP_DETAIL_PER_IMAGE void collect() { this->owner_.use()->collect(); }

  /// Handles to all objects, for Thrust. Synchronises.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE snapshot<Base> objects() const {
    return snapshot<Base>(this->owner_.use()->snapshot(nullptr));
  }

  /// A view for kernels on the pool's stream. Does not synchronise.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE pool_ref<Base> ref() const {
    return pool_ref<Base>(this->owner_.use()->share());
  }
};

}  // namespace polyheap
