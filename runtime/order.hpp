// The host side of a vector's array of handles.
#pragma once

#include <polyheap/detail/containers/store.hpp>

namespace polyheap::detail {

// Which handles a selection keeps.
struct handle_filter {
  enum class rule : u32 { outside_range, not_null_from, not_retired, of_type };

  rule keeps;
  u64 first = 0;
  u64 last = 0;
  type_record const* type = nullptr;
};

// Its kernels read the array's place and size on the device, so a captured call stays right when
// the array grows.
class order {
public:
  // Sets itself up on `service`, since the vector's own stream may be in a capture.
  order(owner_view view, stream_ref stream, stream_ref service);

  [[nodiscard]] u64 capacity() const noexcept { return capacity_; }
  [[nodiscard]] void** handles() const noexcept { return memory_.as<void*>(); }

  void set_capacity(u64 capacity);

  // Makes room for `count` handles, with amortised growth.
  void hold(u64 count);

  // Closes up the handles that the filter keeps, in order.
  void keep(handle_filter filter);

  // Copies the handles of one type, in order, as pointers to the whole objects. Synchronises.
  handle_buffer select(type_record const* type);

  // Marks as retired the vector's objects that no handle names.
  void retire_unnamed(u32 blocks);

private:
  [[nodiscard]] u32 blocks() const;
  void count(handle_filter filter, bool in_place);

  owner_view view_;
  stream_ref stream_;
  device_buffer memory_;
  u64 capacity_ = 0;
};

}  // namespace polyheap::detail
