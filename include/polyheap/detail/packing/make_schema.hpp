// From the types and containers of a call to its object_group.
#pragma once

#include <polyheap/detail/containers/container.hpp>
#include <polyheap/detail/packing/columns.hpp>
#include <polyheap/detail/packing/graph.hpp>
#include <polyheap/detail/packing/rows.hpp>
#include <polyheap/detail/packing/transfer.hpp>

namespace polyheap::detail {

// What a call does with objects, so that it compiles no other kernels.
enum class uses : u32 { none = 0, pack = 1, unpack = 2, relink = 4, move = 8 };

constexpr uses operator|(uses a, uses b) {
  return static_cast<uses>(static_cast<u32>(a) | static_cast<u32>(b));
}
constexpr bool operator&(uses a, uses b) {
  return (static_cast<u32>(a) & static_cast<u32>(b)) != 0;
}

// The class that an owning pointer names, if its objects can travel without being listed.
template <class Leaf>
constexpr auto owned_class() {
  if constexpr ((bit_of(kind_of_leaf<Leaf>) & owning_kinds) != 0) {
    using T = std::remove_cv_t<target_of<Leaf>>;
    if constexpr (described<T> ? !std::is_abstract_v<T> && restorable<T>
                               : std::is_arithmetic_v<T>) {
      return type_list<T>{};
    } else {
      return type_list<>{};
    }
  } else {
    return type_list<>{};
  }
}

template <class... Leaves>
constexpr auto owned_classes(type_list<Leaves...> /*leaves*/) {
  return (type_list<>{} | ... | owned_class<Leaves>());
}

template <class... Types>
constexpr auto with_owned_classes(type_list<Types...> known) {
  auto const more = (known | ... | owned_classes(leaf_types<Types>::get()));
  if constexpr (decltype(more)::size == sizeof...(Types)) {
    return known;
  } else {
    return with_owned_classes(more);
  }
}

// An object of a listed class that is not described is refused like one of an unlisted class.
template <class... Types>
using classes_of =
    decltype(with_owned_classes((type_list<>{} | ... |
                                 std::conditional_t<described<Types> && !std::is_abstract_v<Types>,
                                                    type_list<Types>, type_list<>>{})));

template <class Body, class Plan>
POLYHEAP_DETAIL_PER_IMAGE void launch_plan(stream_ref stream, Plan const& plan) {
  run_blocks<Body>(stream, looping_blocks_for(threads_of(plan)), plan);
}

// Row types with the kernels for `Uses`, whose links point to `Classes`.
template <uses Uses, class Classes>
struct row_types {
  using classes = Classes;

  // `name` is the start of each column's name.
  template <class Row>
  POLYHEAP_DETAIL_PER_IMAGE static row_type of(std::string const& name) {
    // Rows without links have the same kernels whatever a call lists.
    using targets = std::conditional_t<(kinds_in<Row> & pointing_kinds) != 0, Classes, type_list<>>;
    row_type rows;
    rows.kinds = kinds_in<Row>;
    column_lister<row_types>{rows}.template open<Row>(name, {});
    if constexpr (Uses & uses::pack) rows.pack = &launch_plan<pack_body<Row, targets>, pack_plan>;
    if constexpr (Uses & uses::unpack)
      rows.unpack = &launch_plan<unpack_body<Row, targets>, unpack_plan>;
    return rows;
  }
};

template <class Base, class T>
POLYHEAP_DETAIL_PER_IMAGE class_builder builder_for() {
  if constexpr (std::is_convertible_v<T*, Base*>) {
    using learnt = std::conditional_t<at_fixed_offset<Base, T>, T, Base>;
    return {&launch_plan<build_body<learnt, T>, build_plan>, fixed_offset_of_base<Base, T>()};
  } else {
    return {};
  }
}

template <uses Uses, class Classes, class T, class... Bases>
POLYHEAP_DETAIL_PER_IMAGE class_info make_class_info() {
  class_info info{portable_name<T>(),
                  record_on_device<T>(),
                  sizeof(T),
                  alignof(T),
                  row_types<Uses, Classes>::template of<T>({}),
                  {}};
  if constexpr (Uses & (uses::unpack | uses::move))
    info.builders = {builder_for<Bases, T>()..., builder_for<T, T>()};
  if constexpr (Uses & uses::relink && (kinds_in<T> & borrowing_kinds) != 0)
    info.relink = &launch_plan<relink_body<T>, relink_plan>;
  if constexpr (Uses & uses::move) info.move = &launch_plan<move_body<T>, move_plan>;
  return info;
}

template <uses Uses, class... Bases, class... Types>
POLYHEAP_DETAIL_PER_IMAGE schema make_schema(type_list<Types...> /*classes*/) {
  schema made;
  made.classes = {make_class_info<Uses, type_list<Types...>, Types, Bases...>()...};
  if constexpr (((0U | ... | kinds_in<Types>)&owning_kinds) != 0) {
    if constexpr (Uses & (uses::pack | uses::relink))
      made.discover = &launch_plan<discovery<Types...>, discovery_plan>;
  }
  // A file may have owned objects even where no class has an owner for them any more.
  if constexpr (Uses & uses::unpack)
    made.release =
        &launch_plan<std::conditional_t<true, release_body, type_list<Types...>>, release_plan>;
  return made;
}

template <uses Uses, class Classes, class... Bases>
POLYHEAP_DETAIL_PER_IMAGE schema schema_for() {
  return make_schema<Uses, Bases...>(Classes{});
}

// Every call on described objects starts here.
template <uses Uses, class... Types, class... Containers>
POLYHEAP_DETAIL_PER_IMAGE object_group group_of(char const* call, Containers const&... containers) {
  // A statement of its own: as temporaries of the next, these would undo the group's device_scope.
  std::vector<store*> stores{container_access::owner(containers).use().operator->()...};
  return {call, this_image, std::move(stores),
          &schema_for<Uses, classes_of<Types...>, typename Containers::element_type...>};
}

}  // namespace polyheap::detail
