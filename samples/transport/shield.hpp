// The stack of slabs, which moves each particle to its next collision or boundary.
#pragma once

#include "processes.hpp"

#include <cuda/std/cmath>

#include <cstddef>

namespace transport {

class Shield {
public:
  POLYHEAP_FN Shield(ph::local_vector<Slab> slabs, ph::vector_ref<Process> processes)
      : slabs_(cuda::std::move(slabs)), processes_(processes) {}

  // Whether the particle came out of the back of its slab.
  POLYHEAP_FN bool step(Particle& particle) const {
    Slab const slab = slabs_[particle.slab];
    float total = 0;
    for (std::size_t i = 0; i < processes_.size(); ++i) total += process(i).coefficient(particle);

    // The path is measured in mean free paths, so that a vacuum needs no division by 0.
    float const path = -cuda::std::log(1 - particle.random.uniform());
    float const per_cm = total * slab.density;
    bool const forward = particle.cosine > 0;
    float const to_face = forward ? slab.thickness - particle.depth : particle.depth;
    if (path * cuda::std::abs(particle.cosine) >= to_face * per_cm) {
      cross(particle, forward);
      return forward;
    }
    particle.depth += particle.cosine * path / per_cm;
    choose(particle, total).interact(particle);
    return false;
  }

private:
  [[nodiscard]] POLYHEAP_FN Process const& process(std::size_t index) const {
    return processes_[index];
  }

  // Each process has a chance in proportion to its coefficient.
  POLYHEAP_FN Process const& choose(Particle& particle, float total) const {
    float const draw = particle.random.uniform() * total;
    std::size_t index = 0;
    for (float sum = 0; index + 1 < processes_.size(); ++index) {
      sum += process(index).coefficient(particle);
      if (draw < sum) break;
    }
    return process(index);
  }

  POLYHEAP_FN void cross(Particle& particle, bool forward) const {
    particle.slab += forward ? 1 : -1;
    if (particle.slab < 0 || particle.slab == static_cast<int>(slabs_.size())) {
      ph::retire(&particle);
    } else {
      particle.depth = forward ? 0 : slabs_[particle.slab].thickness;
    }
  }

  ph::local_vector<Slab> slabs_;
  ph::vector_ref<Process> processes_;
};

}  // namespace transport
