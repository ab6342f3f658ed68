// Finds the people who spread the disease near a place, on a grid that Thrust builds each day.
#pragma once

#include <epidemic/people.hpp>
#include <polyheap/polyheap.hpp>

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cstddef>

namespace epidemic {

// The carriers of block b are those from starts[b] up to starts[b + 1].
struct CarriersRef {
  ph::handle<Person> const* carriers;
  int const* starts;

  // Who infects this person today, or null. The order within a block varies between runs, so of
  // several candidates it is the one with the lowest id.
  [[nodiscard]] POLYHEAP_DEVICE Person* infector_of(Person const& person, Day const& day) const {
    Place const here = person.place();
    Person* infector = nullptr;
    for (int dy = -Town::block_size; dy <= Town::block_size; dy += Town::block_size) {
      for (int dx = -Town::block_size; dx <= Town::block_size; dx += Town::block_size) {
        int const block = day.town.block_of({here.x + dx, here.y + dy});
        for (int i = starts[block]; i < starts[block + 1]; ++i) {
          Person& carrier = carriers[i];
          bool const earlier = infector == nullptr || carrier.id() < infector->id();
          if (earlier && person.catches_from(carrier, day)) infector = &carrier;
        }
      }
    }
    return infector;
  }
};

class Carriers {
public:
  Carriers(Town town, std::size_t people)
      : town_(town), carriers_(people), blocks_(people), starts_(town.blocks() + 1) {}

  // The result holds until people move or die.
  CarriersRef find(ph::object_pool<Person> const& people) {
    auto const everyone = people.objects();
    auto const carriers_end = thrust::copy_if(
        everyone.begin(), everyone.end(), carriers_.begin(),
        [] POLYHEAP_DEVICE(Person const& person) -> bool { return person.is_spreading(); });
    Town const town = town_;
    auto const blocks_end =
        thrust::transform(carriers_.begin(), carriers_end, blocks_.begin(),
                          [town] POLYHEAP_DEVICE(ph::handle<Person> person) -> int {
                            return town.block_of(person->place());
                          });
    thrust::sort_by_key(blocks_.begin(), blocks_end, carriers_.begin());
    thrust::lower_bound(blocks_.begin(), blocks_end, thrust::make_counting_iterator(0),
                        thrust::make_counting_iterator(town.blocks() + 1), starts_.begin());
    return {carriers_.data().get(), starts_.data().get()};
  }

private:
  Town town_;
  thrust::device_vector<ph::handle<Person>> carriers_;
  thrust::device_vector<int> blocks_;
  thrust::device_vector<int> starts_;
};

}  // namespace epidemic
