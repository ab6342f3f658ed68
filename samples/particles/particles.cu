// A cloud of electrons, ions and dust. The particles are in an object_vector, each force law is a
// device_object chosen at run time, and Thrust computes the statistics.
#include <common/program.hpp>
#include <common/random.hpp>
#include <particles/forces.hpp>
#include <polyheap/polyheap.hpp>

#include <thrust/count.h>
#include <thrust/transform_reduce.h>
#include <cuda/std/cmath>
#include <cuda/std/functional>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace ph = polyheap;

namespace particles {
namespace {

using Cloud = ph::object_vector<Particle>;
using Laws = std::vector<ph::device_object<ForceLaw>>;

struct Options {
  int particles = 2000;
  int steps = 200;
  float time_step = 0.01F;
  std::vector<std::string> forces{"coulomb", "gravity"};
  std::uint64_t seed = 1;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--particles", options.particles, "Particles; each feels all the others")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--steps", options.steps, "Steps to simulate")
      ->check(CLI::Range(0, 1'000'000'000));
  app.add_option("--time-step", options.time_step, "The length of a step")
      ->check(CLI::Range(1e-6F, 1.F));
  app.add_option("--force", options.forces, "One or more force laws")
      ->check(CLI::IsMember({"coulomb", "gravity", "spring"}));
  app.add_option("--seed", options.seed, "The seed of the starting cloud");
}

// Each law weakens with the number of particles, so that any cloud changes at about the same pace.
ph::device_object<ForceLaw> make_law(std::string const& name, int particles) {
  float const strength = 1 / static_cast<float>(particles);
  if (name == "coulomb") return ph::make_device_object<Coulomb>(4 * strength, 0.5F);
  if (name == "gravity") return ph::make_device_object<Gravity>(strength / 16);
  return ph::make_device_object<Spring>(strength, 1.F);
}

Cloud make_cloud(std::size_t count, std::uint64_t seed) {
  Cloud cloud;
  cloud.append_mixed(count, [seed] POLYHEAP_DEVICE(std::size_t i, ph::slot<Particle> slot) {
    samples::Random random(seed, i);
    Motion const start{samples::point_in_ball(random), 0.4F * samples::point_in_ball(random)};
    if (std::uint32_t const lot = random.below(6); lot < 3) {
      slot.emplace<Electron>(start);
    } else if (lot < 5) {
      slot.emplace<Ion>(start, lot == 3 ? 1 : 2);
    } else {
      slot.emplace<Dust>(start, random.uniform(2, 3));
    }
  });
  return cloud;
}

struct Field {
  Vec3 force;
  float energy;
};

// What the rest of the cloud does to one particle.
POLYHEAP_DEVICE Field field_at(Particle const& particle, ph::vector_ref<Particle> cloud,
                               ForceLaw const& law) {
  constexpr float softening = 0.1F;  // keeps the force finite when two particles meet
  Field field{};
  for (std::size_t i = 0, count = cloud.size(); i < count; ++i) {
    Particle const& other = cloud[i];
    if (&other == &particle) continue;
    Vec3 const away = particle.position() - other.position();
    float const distance = cuda::std::sqrt(dot(away, away) + softening * softening);
    Interaction const interaction = law.between(particle, other, distance);
    field.force += (interaction.repulsion / distance) * away;
    field.energy += interaction.energy;
  }
  return field;
}

void drift(Cloud const& cloud, float time) {
  ph::for_each(cloud, [time] POLYHEAP_DEVICE(Particle & particle) { particle.drift(time); });
}

// Leapfrog integration, which keeps the total energy from drifting.
void step(Cloud const& cloud, Laws const& laws, float time) {
  auto const others = cloud.ref();
  drift(cloud, time / 2);
  for (auto const& owner : laws) {
    ph::handle<ForceLaw> const law = owner.get();
    ph::for_each(cloud, [=] POLYHEAP_DEVICE(Particle & particle) {
      particle.kick(time * field_at(particle, others, law).force);
    });
  }
  drift(cloud, time / 2);
}

template <class Range>
double kinetic_energy(Range const& range) {
  return thrust::transform_reduce(
      range.begin(), range.end(),
      [] POLYHEAP_DEVICE(Particle const& particle) -> double { return particle.kinetic_energy(); },
      0.0, cuda::std::plus<>{});
}

double potential_energy(Cloud const& cloud, Laws const& laws) {
  auto const others = cloud.ref();
  double twice = 0;  // each pair is counted from both ends
  for (auto const& owner : laws) {
    ph::handle<ForceLaw> const law = owner.get();
    twice += thrust::transform_reduce(
        cloud.begin(), cloud.end(),
        [=] POLYHEAP_DEVICE(Particle const& particle) -> double {
          return field_at(particle, others, law).energy;
        },
        0.0, cuda::std::plus<>{});
  }
  return twice / 2;
}

template <class Species>
void print_species(char const* name, Cloud const& cloud) {
  auto const members = cloud.of<Species>();
  auto const outside = thrust::count_if(members.begin(), members.end(),
                                        [] POLYHEAP_DEVICE(Species const& particle) -> bool {
                                          return dot(particle.position(), particle.position()) > 1;
                                        });
  std::printf("%-9s %8zu, of which %td are outside the starting sphere; kinetic energy %.3f\n",
              name, members.size(), outside, kinetic_energy(members));
}

void simulate(Options const& options) {
  // CLI::Range lets NaN through.
  if (std::isnan(options.time_step)) throw std::invalid_argument("--time-step is not a number");
  Cloud const cloud = make_cloud(options.particles, options.seed);
  Laws laws;
  for (std::string const& name : options.forces) laws.push_back(make_law(name, options.particles));

  std::printf("%8s %12s %12s %12s\n", "step", "kinetic", "potential", "total");
  for (int done = 0; done <= options.steps; ++done) {
    if (done != 0) step(cloud, laws, options.time_step);
    if (done % 20 != 0 && done != options.steps) continue;
    double const kinetic = kinetic_energy(cloud);
    double const potential = potential_energy(cloud, laws);
    std::printf("%8d %12.3f %12.3f %12.3f\n", done, kinetic, potential, kinetic + potential);
    std::fflush(stdout);
  }
  print_species<Electron>("electrons", cloud);
  print_species<Ion>("ions", cloud);
  print_species<Dust>("dust", cloud);
}

}  // namespace
}  // namespace particles

int main(int argc, char** argv) {
  return samples::run(argc, argv,
                      "Simulates a cloud of particles under the forces that you choose.",
                      particles::declare, particles::simulate);
}
