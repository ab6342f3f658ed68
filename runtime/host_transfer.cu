#include <polyheap/detail/objects/host_blocks.hpp>
#include <polyheap/detail/packing/host_transfer.hpp>
#include <polyheap/detail/platform/thread.hpp>
#include <polyheap/error.hpp>

#include <algorithm>
#include <string>
#include <unordered_map>

#include "text.hpp"

namespace polyheap::detail {
namespace {

host_table make_host_table(row_type const& rows) {
  host_table table;
  table.reserve(rows.columns.size());
  for (column const& each : rows.columns)
    table.push_back({&each, each.elements ? make_host_table(*each.elements) : host_table{}});
  return table;
}

// Null if neither the table nor one of its vectors has that column.
host_column* find_host_column(host_table& table, column const& wanted) {
  for (host_column& each : table) {
    if (each.of->name == wanted.name) return &each;
    if (host_column* const inner = find_host_column(each.elements, wanted)) return inner;
  }
  return nullptr;
}

piece_sink sink_into(host_table& table, stream_ref stream) {
  return [&table, stream](column const& of, void const* cells, u64 rows) {
    std::vector<std::byte>& to = find_host_column(table, of)->cells;
    size_t const before = to.size();
    to.resize(before + rows * of.bytes);
    copy_bytes(to.data() + before, cells, rows * of.bytes, stream);
    wait_for(stream);
  };
}

piece_source source_from(host_table& table, stream_ref stream) {
  return [&table, stream](column const& of, void* cells, u64 rows) {
    host_column& from = *find_host_column(table, of);
    copy_bytes(cells, from.cells.data() + from.bytes_read, rows * of.bytes, stream);
    from.bytes_read += rows * of.bytes;
    return true;
  };
}

// Packs host objects and all that they own. Links are packed as addresses, and become numbers once
// every object is known, so one that dangles is never followed.
class host_census {
public:
  host_census(object_group const& group, std::span<host_class const> classes,
              std::span<std::vector<host_element> const> containers)
      : group_(group), classes_(classes), owned_(group.container_count()) {
    for (u32 container = 0; container <= owned_; ++container) {
      for (class_info const& type : group.types().classes)
        tables_.push_back({make_host_table(type.rows)});
    }
    for (u32 container = 0; container < owned_; ++container) {
      for (size_t i = 0; i < containers[container].size(); ++i)
        add_element(container, i, containers[container][i]);
    }
    // An owned object may own more, of any class.
    for (size_t known = 0; std::exchange(known, entries_.size()) != entries_.size();) {
      for (u32 table = 0; table < tables_.size(); ++table) add_owned(table, tables_[table].columns);
    }
  }

  void send(std::span<std::vector<host_element> const> containers) {
    std::vector<u64> rows;
    rows.reserve(tables_.size());
    for (packed_table const& table : tables_) rows.push_back(table.rows);
    table_layout const layout(group_.class_count(), rows);
    std::vector<host_table> orders = number_elements(layout, containers);

    std::ranges::sort(entries_, {}, &entry::start);
    if (std::ranges::adjacent_find(entries_, {}, &entry::start) != entries_.end())
      refuse("was given one object twice");
    for (u32 table = 0; table < tables_.size(); ++table)
      number_links(layout, table, tables_[table].columns);

    builder made(group_, layout);
    for (u32 table = 0; table < tables_.size(); ++table)
      made.unpack(table, source_from(tables_[table].columns, group_.stream()));
    for (u32 container = 0; container < owned_; ++container) {
      if (group_.is_vector(container) && layout.size_of(container) != 0)
        made.unpack_order(container, source_from(orders[container], group_.stream()));
    }
    made.commit(builder::arrival::replace);
  }

private:
  struct packed_table {
    host_table columns;
    u64 rows = 0;
  };

  struct entry {
    uintptr_t start;
    u64 row;
    u32 table;
  };

  [[noreturn]] void refuse(std::string const& why) const {
    throw usage_error(std::string("polyheap: ") + group_.call() + " " + why + ".");
  }

  [[nodiscard]] std::string field_name(u32 table, host_column const& field) const {
    return "the field " + field.of->name + " of " +
           group_.types().classes[table % classes_.size()].name;
  }

  // `place` says where the object was found.
  template <class Place>
  void add(u32 container, void* whole, std::type_info const& identity, Place const& place) {
    auto const type = std::ranges::find_if(
        classes_, [&](host_class const& listed) { return *listed.identity == identity; });
    if (type == classes_.end()) {
      refuse("found an object of the class " + spell_type(identity) + " in " + place() +
             ". That class must be listed in the call, and have a POLYHEAP_DESCRIBE of its own");
    }
    auto const table = static_cast<u32>(container * classes_.size() + (type - classes_.begin()));
    entries_.push_back({reinterpret_cast<uintptr_t>(whole), tables_[table].rows++, table});
    type->pack(whole, tables_[table].columns);
  }

  void add_element(u32 container, size_t index, host_element element) {
    auto const place = [&] {
      return "element " + std::to_string(index) +
             (owned_ > 1 ? " of host vector " + std::to_string(container) : "");
    };
    if (element.whole == nullptr) refuse("found a null pointer in " + place());
    add(container, element.whole, *element.identity, place);
  }

  // Packing an object may lengthen the column that is being read.
  void add_owned(u32 table, host_table& columns) {
    for (host_column& field : columns) {
      add_owned(table, field.elements);
      auto const place = [&] { return field_name(table, field); };
      while (is_one_of(*field.of, owning_kinds) && field.bytes_read != field.cells.size()) {
        auto const* const address = reinterpret_cast<void const*>(field.take_number());
        if (address == nullptr) continue;
        host_object const found = find_on_host(address);
        if (found.identity == nullptr) {
          refuse(
              "found that " + place() +
              " owns an object that is not from ph::make_unique or ph::make_shared in host code");
        }
        bool const shared = field.of->kind == leaf_kind::shared;
        auto const [seen, is_new] = is_shared_.try_emplace(found.start, shared);
        if (is_new) {
          add(owned_, found.start, *found.identity, place);
        } else if (!shared || !seen->second) {
          refuse("found that " + place() + " owns an object that another pointer owns too");
        }
      }
    }
  }

  // The entries are still in the order in which they were added.
  [[nodiscard]] std::vector<host_table> number_elements(
      table_layout const& layout, std::span<std::vector<host_element> const> containers) const {
    std::vector<host_table> orders(owned_, host_table{{&order_column(), {}}});
    auto next = entries_.begin();
    for (u32 container = 0; container < owned_; ++container) {
      for (size_t i = 0; i < containers[container].size(); ++i, ++next)
        orders[container].front().put_number(layout.start(next->table) + next->row + 1);
    }
    return orders;
  }

  void number_links(table_layout const& layout, u32 table, host_table& columns) const {
    for (host_column& field : columns) {
      number_links(layout, table, field.elements);
      if (!is_one_of(*field.of, pointing_kinds)) continue;
      for (field.bytes_read = 0; field.bytes_read != field.cells.size();) {
        std::byte* const cell = field.cells.data() + field.bytes_read;
        u64 const link = number_link(layout, table, field, field.take_number());
        std::memcpy(cell, &link, sizeof link);
      }
      field.bytes_read = 0;
    }
  }

  [[nodiscard]] u64 number_link(table_layout const& layout, u32 table, host_column const& field,
                                uintptr_t address) const {
    if (address == 0) return 0;
    bool const weak = field.of->kind == leaf_kind::weak;
    auto const above = std::ranges::upper_bound(entries_, address, {}, &entry::start);
    entry const* const target = above != entries_.begin() ? &above[-1] : nullptr;
    u32 const type = target != nullptr ? layout.class_of(target->table) : 0;
    bool const inside = target != nullptr && address - target->start < classes_[type].bytes;
    if (!inside || field.to_target(type, reinterpret_cast<void*>(target->start)) !=
                       reinterpret_cast<void*>(address)) {
      if (weak) return 0;
      refuse("found that " + field_name(table, field) +
             (inside ? " points into a " + group_.types().classes[type].name +
                           ", and not to that object or a public base of it"
                     : " points to an object that is not sent. Name its vector in the same call, "
                       "or set the field to null"));
    }
    u32 const home = layout.container_of(target->table);
    if (weak && (home == owned_ || group_.is_vector(home))) {
      refuse("found that " + field_name(table, field) +
             " is a ph::weak_ptr to an object that does not go to an object_pool");
    }
    return layout.start(target->table) + target->row + 1;
  }

  object_group const& group_;
  std::span<host_class const> classes_;
  u32 owned_;  // the container that stands for the owned objects
  std::vector<packed_table> tables_;
  std::vector<entry> entries_;
  std::unordered_map<void*, bool> is_shared_;  // for each owned object
};

}  // namespace

void send_to_device(object_group const& group, std::span<host_class const> classes,
                    std::span<std::vector<host_element> const> containers) {
  trace_scope const traced("to_device");
  host_census(group, classes, containers).send(containers);
}

host_builder::host_builder(object_group const& group, std::span<host_class const> classes,
                           host_sharing sharing)
    : group_(group), classes_(classes), sharing_(sharing) {}

host_builder::~host_builder() {
  auto const owned = std::span(objects_).last(holders_.size());
  for (size_t i = 0; i < owned.size(); ++i) {
    if (holders_[i].count != nullptr) {
      sharing_.leave(holders_[i].count);
    } else if (!holders_[i].is_unique) {
      destroy_on_host(owned[i], false);
    }
  }
}

void host_builder::fill(std::span<host_appender const> vectors) {
  trace_scope const traced("to_host");
  host_code_scope const constructors_run_on_the_host;
  census const counted(group_, outside_links::refuse);
  table_layout const& layout = counted.layout();
  layout_ = &layout;
  make_objects(counted, vectors);
  for (u32 table = 0; table < layout.table_count(); ++table) {
    u32 const type = layout.class_of(table);
    row_type const& rows = group_.types().classes[type].rows;
    u64 const step = rows_per_piece(rows);
    for (u64 first = 0; first < layout.rows(table); first += step) {
      u64 const count = std::min(step, layout.rows(table) - first);
      host_table columns = make_host_table(rows);
      counted.pack(table, first, count, sink_into(columns, group_.stream()));
      for (void* const object : std::span(objects_).subspan(layout.start(table) + first, count))
        classes_[type].unpack(object, columns, *this);
    }
  }
}

void host_builder::make_objects(census const& counted, std::span<host_appender const> vectors) {
  table_layout const& layout = counted.layout();
  auto const class_of = [&](u64 number) { return layout.class_of(layout.table_of(number)); };
  objects_.resize(layout.object_count());
  for (u32 container = 0; container < vectors.size(); ++container) {
    host_table order{{&order_column(), {}}};
    bool const ordered = group_.is_vector(container) && layout.size_of(container) != 0;
    if (ordered) counted.pack_order(container, sink_into(order, group_.stream()));
    for (u64 i = 0; i < layout.size_of(container); ++i) {
      u64 const number = ordered ? order.front().take_number() - 1 : layout.first_of(container) + i;
      objects_[number] = vectors[container](class_of(number));
    }
  }
  holders_.resize(layout.size_of(group_.container_count()));
  for (u64 number = objects_.size() - holders_.size(); number < objects_.size(); ++number)
    objects_[number] = classes_[class_of(number)].make_owned();
}

host_builder::target host_builder::take_link(host_column& from, upcast to_target) {
  u64 const link = from.take_number();
  if (link == 0) return {};
  void* const whole = objects_[link - 1];
  void* const object = to_target(layout_->class_of(layout_->table_of(link - 1)), whole);
  if (!is_one_of(*from.of, owning_kinds)) return {object, nullptr};

  u64 const first_owned = objects_.size() - holders_.size();
  bool const unique = from.of->kind == leaf_kind::unique;
  holder* const held = link > first_owned ? &holders_[link - 1 - first_owned] : nullptr;
  if (held == nullptr || held->is_unique || (unique && held->count != nullptr)) {
    throw usage_error(std::string("polyheap: ") + group_.call() + " found that the field " +
                      from.of->name + " owns an object that has another owner.");
  }
  if (!unique && held->count == nullptr) held->count = sharing_.make(whole);
  held->is_unique = unique;
  return {object, held->count};
}

}  // namespace polyheap::detail
