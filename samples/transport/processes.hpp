// What can happen to a particle in a collision.
#pragma once

#include "particle.hpp"

#include <polyheap/polyheap.hpp>

#include <cuda/std/utility>

namespace transport {

namespace ph = polyheap;

// An attenuation coefficient for each group, in 1/cm at density 1.
using Table = ph::local_vector<float>;

class Process {
public:
  POLYHEAP_FN explicit Process(Table table) : table_(cuda::std::move(table)) {}
  POLYHEAP_FN virtual ~Process() {}  // NOLINT(modernize-use-equals-default)

  [[nodiscard]] POLYHEAP_FN float coefficient(Particle const& particle) const {
    return table_[particle.group];
  }

  POLYHEAP_FN virtual void interact(Particle& particle) const = 0;

private:
  Table table_;
};

class Absorption : public Process {
public:
  POLYHEAP_FN explicit Absorption(Table table) : Process(cuda::std::move(table)) {}

  POLYHEAP_FN void interact(Particle& particle) const override { ph::retire(&particle); }
};

// Gives the cosine after a collision from the one before.
using Deflection = ph::function<float(float, samples::Random&)>;

class Scattering : public Process {
public:
  POLYHEAP_FN Scattering(Table table, Deflection deflect)
      : Process(cuda::std::move(table)), deflect_(deflect) {}

  POLYHEAP_FN void interact(Particle& particle) const override {
    particle.cosine = deflect_(particle.cosine, particle.random);
    particle.slow_down();
  }

private:
  Deflection deflect_;
};

// The particle and a secondary fly apart. The last group's coefficient must be 0, to end the
// shower.
class Splitting : public Process {
public:
  POLYHEAP_FN Splitting(Table table, ph::pool_ref<Particle> particles)
      : Process(cuda::std::move(table)), particles_(particles) {}

  POLYHEAP_FN void interact(Particle& particle) const override {
    particle.cosine = particle.random.uniform(-1, 1);
    particle.slow_down();
    Particle secondary = particle;
    secondary.cosine = -particle.cosine;
    secondary.random = {particle.random.next(), particle.random.next()};
    particles_.create<Particle>(secondary);
  }

private:
  ph::pool_ref<Particle> particles_;
};

}  // namespace transport
