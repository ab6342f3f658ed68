// Laws for the force between two particles.
#pragma once

#include <particles/species.hpp>

#include <cuda/std/cmath>

namespace particles {

// A potential energy U at some distance r, and the repulsion -dU/dr there.
struct Interaction {
  float energy;
  float repulsion;
};

class ForceLaw {
public:
  POLYHEAP_FN virtual ~ForceLaw() {}

  [[nodiscard]] POLYHEAP_FN virtual Interaction between(Particle const& a, Particle const& b,
                                                        float distance) const = 0;
};

class Gravity final : public ForceLaw {
public:
  POLYHEAP_FN explicit Gravity(float strength) : strength_(strength) {}

  [[nodiscard]] POLYHEAP_FN Interaction between(Particle const& a, Particle const& b,
                                                float distance) const override {
    float const energy = -strength_ * a.mass() * b.mass() / distance;
    return {energy, energy / distance};
  }

private:
  float strength_;
};

// Electric force, screened beyond a length as it is in a plasma.
class Coulomb final : public ForceLaw {
public:
  POLYHEAP_FN Coulomb(float strength, float screening_length)
      : strength_(strength), decay_(1 / screening_length) {}

  [[nodiscard]] POLYHEAP_FN Interaction between(Particle const& a, Particle const& b,
                                                float distance) const override {
    float const energy =
        strength_ * a.charge() * b.charge() * cuda::std::exp(-decay_ * distance) / distance;
    return {energy, energy * (decay_ + 1 / distance)};
  }

private:
  float strength_;
  float decay_;
};

class Spring final : public ForceLaw {
public:
  POLYHEAP_FN Spring(float stiffness, float rest_length)
      : stiffness_(stiffness), rest_length_(rest_length) {}

  [[nodiscard]] POLYHEAP_FN Interaction between(Particle const& /*a*/, Particle const& /*b*/,
                                                float distance) const override {
    float const stretch = distance - rest_length_;
    return {stiffness_ * stretch * stretch / 2, -stiffness_ * stretch};
  }

private:
  float stiffness_;
  float rest_length_;
};

}  // namespace particles
