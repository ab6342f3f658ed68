// The classes of one call, as tables of columns, with the kernels that know their types.
//
// This header, plans.hpp and transfer.hpp are the same for both back ends, so a bridge that
// includes no other is compiled once.
#pragma once

#include <polyheap/detail/packing/leaf_kind.hpp>
#include <polyheap/detail/packing/plans.hpp>
#include <polyheap/stream.hpp>

#include <memory>
#include <string>
#include <vector>

namespace polyheap::detail {

enum class scalar_kind : u32 { boolean, signed_integer, unsigned_integer, floating, opaque_byte };

struct row_type;

// One leaf of every row. Links and lengths are unsigned integers of 8 bytes.
struct column {
  // Unique in its class, such as "energy", "gland.size", "organs", "organs[]" or "organs[].mass".
  // A field that has the name of an earlier one, in a base, is "Class::name". A row that is a leaf
  // itself has the name that it was given, and a class that is one has "value".
  std::string name;
  leaf_kind kind;
  scalar_kind scalar;
  u32 scalar_bytes;
  std::vector<u32> shape;  // of the scalars that a row has; empty for one
  u32 bytes;               // that a row has
  u32 bytes_before;        // as in leaf_place

  std::vector<bool> accepts;  // for a link: the classes that it can point to

  // For a length: the table of the elements of all these vectors, one vector after another.
  std::shared_ptr<row_type const> elements;
};

inline bool is_one_of(column const& of, leaf_kinds kinds) { return (bit_of(of.kind) & kinds) != 0; }

template <class Plan>
using launcher = void (*)(stream_ref, Plan const&);

// The kernels that a call does not use are null.
struct row_type {
  std::vector<column> columns;
  leaf_kinds kinds = 0;  // of its leaves, and of those in its vectors
  u32 buffer_bytes = 0;  // that a row takes in a piece_buffer
  launcher<pack_plan> pack = nullptr;
  launcher<unpack_plan> unpack = nullptr;
};

// How objects of one class are built for one container, or for no container.
struct class_builder {
  launcher<build_plan> build = nullptr;  // null if the class does not derive from the base
  u32 base_offset = 0;
};

struct class_info {
  std::string name;  // the same with every compiler
  type_record const* record;
  u32 bytes;
  u32 alignment;
  row_type rows;
  std::vector<class_builder> builders;  // one for each container, and a last for owned objects
  launcher<relink_plan> relink = nullptr;
  launcher<move_plan> move = nullptr;
};

// The listed classes that are described, and then those that their owning pointers name.
struct schema {
  std::vector<class_info> classes;
  launcher<discovery_plan> discover = nullptr;  // null if no class has an owning pointer
  launcher<release_plan> release = nullptr;
};

}  // namespace polyheap::detail
