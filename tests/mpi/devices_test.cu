// Which device a rank gets, and owners whose device is not the current one.
#include "items.hpp"

#include <optional>

namespace test {
namespace {

using ph::detail::current_device;
using ph::detail::device_count;

DEVICE_TEST(SelectDevice, DealsOutANodesDevices) {
  int const device = ph::mpi::select_device(MPI_COMM_WORLD);
  EXPECT_EQ(device, own_rank() % device_count());  // the tests run on one node
  EXPECT_EQ(ph::default_heap().device(), device);
}

struct Scroll final : Item {
  POLYHEAP_FN explicit Scroll(ph::local_vector<int> const& ids) : Item(ids[1]) {}
  [[nodiscard]] POLYHEAP_FN bool intact() const override { return true; }
};

struct owners {
  items pool;
  items halo;
  ph::object_vector<Item> vector;
  ph::concurrent_vector<int> values;
  ph::device_object<Item> object;
};

// With one device, the other is the same one.
void use_owners_from_another_device() {
  int const home = current_device();
  int const other = (home + 1) % device_count();
  rings const start{1000};
  std::optional<ph::heap> heap(ph::heap_options{.initial_bytes = mib});
  ph::stream const stream;
  std::optional<owners> held(
      {start.make(*heap), items(*heap), ph::object_vector<Item>(*heap, stream),
       ph::concurrent_vector<int>(*heap, stream), ph::make_device_object<Coin>(*heap, 1)});
  {
    ph::detail::device_scope const elsewhere(other);
    {
      ph::batch const queued;
      held->vector.emplace_back<Coin>(2);
    }
    held->vector.append<Coin>(100'000, [] POLYHEAP_DEVICE(std::size_t /*i*/) { return Coin(4); });
    held->vector.emplace_back<Scroll>(ph::upload({5, 2}));
    ph::for_each(held->vector, [values = held->values.ref()] POLYHEAP_DEVICE(Item const& item) {
      if (item.id == 2 && item.intact()) values.push_back(item.id);
    });
    EXPECT_EQ(held->values.to_host(), (std::vector{2, 2}));
    EXPECT_EQ(held->vector.of<Coin>().size(), 100'001);
    EXPECT_EQ(held->object.read<int>([] POLYHEAP_DEVICE(Item const& item) { return item.id; }), 1);
    copy_items(held->pool, held->halo);
    move_items(held->pool);
    held->pool = ph::clone<Coin, Chest>(held->pool);
    ph::compact<Coin, Chest>(held->halo);
    heap->trim();
    heap->verify();
    EXPECT_EQ(current_device(), other);
  }
  EXPECT_THAT(look_at(held->pool), testing::ElementsAreArray(expected_after(start)));
  EXPECT_THAT(look_at(held->halo), testing::ElementsAreArray(expected_after(start)));

  ph::detail::device_scope const elsewhere(other);
  held.reset();
  EXPECT_EQ(heap->stats().live_objects, 0);
  heap.reset();
  EXPECT_EQ(current_device(), other);
}

DEVICE_TEST(TwoDevices, OwnersWorkAndDieWhileAnotherIsCurrent) {
  use_owners_from_another_device();
  if (device_count() < 2) GTEST_SKIP() << "This test needs two GPUs to show anything.";
}

}  // namespace
}  // namespace test
