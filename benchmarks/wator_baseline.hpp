// Wa-Tor without objects: each field of an animal is an array indexed by cell, and nothing is
// allocated. It has the sample's grid and its four passes.
#pragma once

#include "harness.hpp"

#include <wator/grid.hpp>
#include <wator/rules.hpp>
#include <wator/xorwow.hpp>

#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>

#include <cstddef>
#include <cstdint>

namespace bench::wator_baseline {

using wator::Cell;
using wator::Occupant;
using wator::Side;
using wator::Xorwow;

// A cell's plan is a side or this. Only the cell's own thread writes it, and it is `nowhere`
// outside a half step, so an animal that has just arrived or been born does not act.
inline constexpr std::uint8_t starve = wator::nowhere + 1;

struct arrays {
  wator::GridRef<Xorwow> grid;
  Xorwow* generators;
  std::uint32_t* counters;
  std::uint32_t* energies;
  std::uint8_t* plans;

  __device__ void give_birth(Cell cell, Occupant kind, std::uint32_t birth_number) const {
    generators[cell] = Xorwow(wator::seed_of(birth_number), 0);
    counters[cell] = wator::first_counter_of(birth_number);
    if (kind == Occupant::shark) energies[cell] = wator::energy_at_birth;
  }
};

struct populate {
  __device__ static void run(arrays const& sea, Cell cell) {
    wator::Founder const founder = sea.grid.found(cell);
    sea.give_birth(cell, founder.kind, founder.birth_number);
    sea.plans[cell] = wator::nowhere;
  }
};

struct clear_requests {
  __device__ static void run(arrays const& sea, Cell cell) { sea.grid.clear_requests(cell); }
};

template <Occupant Kind>
struct plan {
  __device__ static void run(arrays const& sea, Cell cell) {
    if (sea.grid.occupants[cell] != Kind) return;
    ++sea.counters[cell];
    if (Kind == Occupant::shark && --sea.energies[cell] == 0) {
      sea.plans[cell] = starve;
      return;
    }
    Occupant const wanted = Kind == Occupant::shark ? Occupant::fish : Occupant::water;
    sea.plans[cell] = sea.grid.request_move(cell, wanted, sea.generators[cell]);
  }
};

struct grant_request {
  __device__ static void run(arrays const& sea, Cell cell) { sea.grid.grant_request(cell); }
};

template <Occupant Kind>
struct act {
  __device__ static void run(arrays const& sea, Cell cell) {
    std::uint8_t const planned = sea.plans[cell];
    if (planned == wator::nowhere) return;
    sea.plans[cell] = wator::nowhere;
    if (planned == starve) {
      sea.grid.occupants[cell] = Occupant::water;
      return;
    }
    auto const heading = static_cast<Side>(planned);
    if (!sea.grid.is_granted(cell, heading)) return;

    Cell const target = sea.grid.neighbour(cell, heading);
    Xorwow generator = sea.generators[cell];
    std::uint32_t const counter = sea.counters[cell];
    if constexpr (Kind == Occupant::shark) {
      bool const eats = sea.grid.occupants[target] == Occupant::fish;
      sea.energies[target] = sea.energies[cell] + (eats ? wator::energy_of_a_fish : 0);
    }
    bool const breeds = counter > wator::breeding_age;
    if (breeds) {
      sea.give_birth(cell, Kind, generator.next());
    } else {
      sea.grid.occupants[cell] = Occupant::water;
    }
    sea.grid.occupants[target] = Kind;
    sea.generators[target] = generator;
    sea.counters[target] = breeds ? 0 : counter;
  }
};

template <class Pass>
__global__ void for_each_cell(arrays sea) {
  Cell const cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell < sea.grid.cells) Pass::run(sea, cell);
}

class sea {
public:
  sea(std::uint32_t width, std::uint32_t height)
      : grid_(width, height),
        generators_(grid_.cells()),
        counters_(grid_.cells()),
        energies_(grid_.cells()),
        plans_(grid_.cells()),
        arrays_{grid_.ref(), generators_.data().get(), counters_.data().get(),
                energies_.data().get(), plans_.data().get()} {
    run<populate>();
  }

  void step() {
    run<clear_requests, plan<Occupant::fish>, grant_request, act<Occupant::fish>>();
    run<clear_requests, plan<Occupant::shark>, grant_request, act<Occupant::shark>>();
  }

  [[nodiscard]] wator::Census census() const {
    return {count(Occupant::fish), count(Occupant::shark)};
  }

private:
  template <class... Passes>
  void run() {
    constexpr unsigned threads = 256;
    unsigned const blocks = (grid_.cells() + threads - 1) / threads;
    (for_each_cell<Passes><<<blocks, threads>>>(arrays_), ...);
    check(cudaGetLastError());
  }

  [[nodiscard]] std::size_t count(Occupant kind) const {
    Occupant const* const first = arrays_.grid.occupants;
    return static_cast<std::size_t>(
        thrust::count(thrust::device, first, first + grid_.cells(), kind));
  }

  wator::Grid<Xorwow> grid_;
  thrust::device_vector<Xorwow> generators_;
  thrust::device_vector<std::uint32_t> counters_;
  thrust::device_vector<std::uint32_t> energies_;
  thrust::device_vector<std::uint8_t> plans_;
  arrays arrays_;
};

}  // namespace bench::wator_baseline
