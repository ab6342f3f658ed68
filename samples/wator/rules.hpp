// The numbers that govern an animal's life.
#pragma once

#include <polyheap/config.hpp>

#include <cstdint>

namespace wator {

// An animal breeds on a move when its breeding counter is above this.
inline constexpr std::uint32_t breeding_age = 4;

inline constexpr std::uint32_t energy_at_birth = 2;
inline constexpr std::uint32_t energy_of_a_fish = 4;

// A birth number is a draw, read as a signed integer. The next two follow DynaSOAr's Wa-Tor, so
// that the populations can be compared with that program's.
POLYHEAP_FN constexpr std::uint64_t seed_of(std::uint32_t birth_number) {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(birth_number)});
}

// A negative remainder wraps.
POLYHEAP_FN constexpr std::uint32_t first_counter_of(std::uint32_t birth_number) {
  return static_cast<std::uint32_t>(static_cast<std::int32_t>(birth_number) % 4);
}

}  // namespace wator
