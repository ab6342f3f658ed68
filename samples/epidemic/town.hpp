// Where people are, and where their luck comes from.
//
// All of the model's arithmetic is on integers, and each draw is named by its purpose, its day and
// the people whom it concerns. So thread order, pool order and the back end change nothing.
#pragma once

#include <common/random.hpp>
#include <polyheap/config.hpp>

#include <cstdint>

namespace epidemic {

using samples::Random;

struct Place {
  int x;
  int y;
};

// A square torus of blocks.
struct Town {
  static constexpr int block_size = 16;
  int blocks_across;

  [[nodiscard]] POLYHEAP_FN int size() const { return blocks_across * block_size; }
  [[nodiscard]] POLYHEAP_FN int blocks() const { return blocks_across * blocks_across; }

  [[nodiscard]] POLYHEAP_FN int block_of(Place place) const {
    return wrap(place.y) / block_size * blocks_across + wrap(place.x) / block_size;
  }

  // A random place up to `reach` from `centre` along each axis.
  POLYHEAP_FN Place near(Place centre, int reach, Random& random) const {
    auto const shift = [&] { return static_cast<int>(random.below(2 * reach + 1)) - reach; };
    return {wrap(centre.x + shift()), wrap(centre.y + shift())};
  }

  POLYHEAP_FN Place anywhere(Random& random) const {
    return {static_cast<int>(random.below(size())), static_cast<int>(random.below(size()))};
  }

  // Whether two places are close enough for infection, which puts them in adjacent blocks at most.
  [[nodiscard]] POLYHEAP_FN bool in_contact(Place a, Place b) const {
    int const dx = wrap(a.x - b.x + block_size) - block_size;
    int const dy = wrap(a.y - b.y + block_size) - block_size;
    return dx * dx + dy * dy < block_size * block_size;
  }

  [[nodiscard]] POLYHEAP_FN int wrap(int coordinate) const {
    return (coordinate % size() + size()) % size();
  }
};

enum class Purpose : std::uint8_t { settling, travel, contact, outcome };

struct Day {
  Town town;
  std::uint64_t seed;
  int number;

  [[nodiscard]] POLYHEAP_FN Random luck(Purpose purpose, std::uint32_t person,
                                        std::uint32_t other = 0) const {
    std::uint64_t const occasion =
        static_cast<std::uint64_t>(number) << 8U | static_cast<std::uint8_t>(purpose);
    return {samples::mix(seed) ^ occasion, std::uint64_t{person} << 32U | other};
  }
};

}  // namespace epidemic
