// Monte Carlo transport of a beam through slabs.
//
// The host chooses the processes and uploads their tables. Kernels move the particles, make
// secondaries, and push a hit whenever a particle comes out of the back of a slab. The part of the
// beam that has had no collision must follow exp(-mu x); in a pure absorber that is all of it.
#include "shield.hpp"

#include <common/program.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace transport {

struct Options {
  std::size_t particles = 1'000'000;
  std::vector<std::pair<float, float>> slabs{{1.F, 1.F}, {0.5F, 4.F}, {2.F, 0.25F}, {1.F, 2.F}};
  std::set<std::string> processes{"absorb", "scatter", "split"};
  float forward = 0.3F;
  std::uint64_t seed = 1;
};

// Made-up coefficients, with the shape of a photon's: absorption takes over as the energy falls.
std::map<std::string, std::array<float, groups>> coefficients() {
  return {{"absorb", {0.2F, 0.3F, 0.5F, 1.F}},
          {"scatter", {0.3F, 0.3F, 0.4F, 0.4F}},
          {"split", {0.2F, 0.1F, 0.05F, 0.F}}};
}

// With this chance a particle keeps its direction, and otherwise it takes any.
Deflection deflection(float forward) {
  return [forward] POLYHEAP_DEVICE(float cosine, samples::Random& random) {
    return random.uniform() < forward ? cosine : random.uniform(-1, 1);
  };
}

ph::object_vector<Process> make_processes(Options const& options,
                                          ph::pool_ref<Particle> particles) {
  ph::object_vector<Process> processes;
  for (std::string const& name : options.processes) {
    auto const table = ph::upload(coefficients().at(name));
    if (name == "absorb") processes.emplace_back<Absorption>(table);
    if (name == "scatter") processes.emplace_back<Scattering>(table, deflection(options.forward));
    if (name == "split") processes.emplace_back<Splitting>(table, particles);
  }
  return processes;
}

// The hits behind each slab, by group.
using Tally = std::vector<std::array<std::size_t, groups>>;

Tally simulate(Options const& options, std::vector<Slab> const& slabs) {
  ph::object_pool<Particle> particles;
  ph::object_vector<Process> const processes = make_processes(options, particles.ref());
  auto const owner = ph::make_device_object<Shield>(ph::upload(slabs), processes.ref());
  ph::handle<Shield> const shield = owner.get();
  ph::concurrent_vector<Hit> hits;
  auto const new_hits = hits.ref();

  std::uint64_t const seed = options.seed;
  particles.append<Particle>(options.particles,
                             [seed] POLYHEAP_DEVICE(std::size_t i) { return Particle{{seed, i}}; });

  Tally tally(slabs.size());
  for (std::size_t step = 0, alive = 0; (alive = particles.size()) != 0; ++step) {
    if (step % 10 == 0) std::cout << "step " << step << ": " << alive << " in flight\n";
    // A step makes at most one secondary or one hit for each particle.
    particles.reserve<Particle>(alive);
    hits.reserve(alive);
    ph::for_each(particles, [shield, new_hits] POLYHEAP_DEVICE(Particle & particle) {
      Hit const hit{particle.slab, particle.group};
      if (shield->step(particle)) new_hits.push_back(hit);
    });
    for (Hit const hit : hits.to_host()) ++tally[hit.slab][hit.group];
    hits.clear();
  }
  return tally;
}

// Prints the hits for each source particle, and throws if group 0 strays from exp(-mu x).
void report(Options const& options, std::vector<Slab> const& slabs, Tally const& tally) {
  constexpr double most_deviations = 5;
  auto const beam = static_cast<double>(options.particles);
  double mu = 0;
  for (std::string const& name : options.processes) mu += coefficients().at(name)[0];

  std::cout << "\nslab   all hits  uncollided  exp(-mu x)  deviations\n" << std::fixed;
  double mu_x = 0;
  double worst = 0;
  for (std::size_t i = 0; i < slabs.size(); ++i) {
    mu_x += mu * slabs[i].density * slabs[i].thickness;
    double const expected = std::exp(-mu_x);
    double const all = std::accumulate(tally[i].begin(), tally[i].end(), 0.0) / beam;
    double const uncollided = static_cast<double>(tally[i][0]) / beam;
    // The binomial error, but at least one particle, since counts are whole.
    double const error = std::max(std::sqrt(expected * (1 - expected) / beam), 1 / beam);
    double const deviations = (uncollided - expected) / error;
    worst = std::max(worst, std::abs(deviations));
    std::cout << std::setw(4) << i + 1 << std::setprecision(6) << std::setw(11) << all
              << std::setw(12) << uncollided << std::setw(12) << expected << std::setprecision(1)
              << std::setw(12) << deviations << '\n';
  }
  if (worst > most_deviations)
    throw std::runtime_error("the uncollided beam does not follow exp(-mu x)");
  std::cout << "The uncollided beam follows exp(-mu x) within statistical error.\n";
}

void run(Options const& options) {
  std::vector<Slab> slabs;
  slabs.reserve(options.slabs.size());
  for (auto const& [thickness, density] : options.slabs) {
    if (std::isnan(thickness + density)) throw std::invalid_argument("--slab: nan is not a number");
    slabs.push_back({thickness, density});
  }
  if (std::isnan(options.forward)) throw std::invalid_argument("--forward: nan is not a number");
  report(options, slabs, simulate(options, slabs));
}

void declare(CLI::App& app, Options& options) {
  app.add_option("--particles", options.particles, "Particles in the beam")
      ->check(CLI::Range(std::int64_t{1}, std::int64_t{1} << 40));
  app.add_option("--slab", options.slabs,
                 "A slab's thickness in cm and its density; repeat it for each")
      ->default_str("four slabs")
      ->check(CLI::Range(0.F, 1000.F));
  app.add_option("--processes", options.processes,
                 "What collisions do; absorb alone is a pure absorber")
      ->check(CLI::IsMember(coefficients()));
  app.add_option("--forward", options.forward, "The chance that scattering keeps the direction")
      ->check(CLI::Range(0.F, 1.F));
  app.add_option("--seed", options.seed, "The random seed");
}

}  // namespace transport

int main(int argc, char** argv) {
  return samples::run(argc, argv, "Monte Carlo transport of a beam through slabs",
                      transport::declare, transport::run);
}
