// What the host asks of a sweep.
#pragma once

#include <polyheap/detail/containers/walk.hpp>

namespace polyheap::detail {

// The last two free no page, since a destructor may still name a sibling. `admit` follows them.
enum class sweep_mode : u32 {
  admit,      // newborns become visible, and empty pages are freed
  collect,    // the same, and retired objects are destroyed
  roll_back,  // newborns are destroyed
  clear,      // every object is destroyed
};

struct sweep_plan {
  sweep_mode mode;
  u64 new_elements = 0;  // handles that an append has put after a vector's end
};

}  // namespace polyheap::detail
