// A hand-made type object, as an interpreter has, which two test files share as class data.
#pragma once

#include <polyheap/class_data.hpp>

namespace test {

struct Boxed;

struct TypeObject {
  int id;
  int (*compare)(Boxed const&, Boxed const&);
};

struct Boxed {
  using Type = polyheap::class_data<Boxed, TypeObject>;

  int value;

  [[nodiscard]] POLYHEAP_FN int compare(Boxed const& other) const {
    return Type::get().compare(*this, other);
  }
};

// These run in members_test.cu.
TypeObject const* type_object_in_other_file();
int compare_in_other_file(Boxed a, Boxed b);

}  // namespace test
