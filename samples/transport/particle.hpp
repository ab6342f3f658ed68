// A particle, and the slabs that it flies through.
#pragma once

#include <common/random.hpp>

#include <polyheap/config.hpp>

#include <cstddef>

namespace transport {

// Energies are lumped into groups. Group 0 is the source's, and each collision lowers the energy.
inline constexpr std::size_t groups = 4;

// The slabs lie one behind another along x, and have no end in y and z. Lengths are in cm.
struct Slab {
  float thickness;
  float density;  // multiplies each attenuation coefficient
};

// It carries its own random numbers, so results do not depend on the order of threads.
struct Particle {
  samples::Random random;
  float depth = 0;   // from the front of its slab
  float cosine = 1;  // between its direction and x
  int slab = 0;
  int group = 0;

  POLYHEAP_FN void slow_down() {
    if (group + 1 < static_cast<int>(groups)) ++group;
  }
};

// A particle has come out of the back of a slab.
struct Hit {
  int slab;
  int group;
};

}  // namespace transport
