// The ray tracer without polyheap: the sample's classes and path tracer, with objects from the
// built-in `new` and a virtual call for each use of one.
#pragma once

#include "harness.hpp"

#include <raytracer/tracer.hpp>

#include <thrust/device_vector.h>

#include <cstddef>

namespace bench::raytrace_baseline {

using raytracer::Material;
using raytracer::Surface;

struct world {
  Surface** surfaces;
  Material** materials;
  std::size_t count;

  [[nodiscard]] __device__ raytracer::Hit nearest_hit(raytracer::Ray const& ray) const {
    raytracer::Hit nearest;
    for (std::size_t i = 0; i < count; ++i) surfaces[i]->intersect(ray, nearest);
    return nearest;
  }

  __device__ static raytracer::Bounce scatter(raytracer::Ray const& ray, raytracer::Hit const& hit,
                                              samples::Random& random) {
    return hit.material->scatter(ray.direction, hit.normal, random);
  }
};

struct built_in_new {
  template <class T, class... Args>
  __device__ T* emplace(Args... args) const {
    return new T(args...);
  }
};

// This and demolish() take a block of one thread for each sphere.
template <class World>
__global__ void build(World scene) {
  unsigned const i = blockIdx.x;
  scene.materials[i] = raytracer::emplace_material(i, built_in_new{});
  scene.surfaces[i] = new raytracer::Sphere(raytracer::ball_of(i), scene.materials[i]);
}

template <class World>
__global__ void demolish(World scene) {
  delete scene.surfaces[blockIdx.x];
  delete scene.materials[blockIdx.x];
}

template <class World>
__global__ void trace_pixels(World scene, raytracer::Camera camera, int paths,
                             samples::Pixel* pixels, std::size_t count) {
  std::size_t const i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) pixels[i] = raytracer::trace(scene, camera, i, paths);
}

class scene {
public:
  scene() : surfaces_(raytracer::sphere_count), materials_(raytracer::sphere_count) {
    build<<<raytracer::sphere_count, 1>>>(world_);
    check(cudaGetLastError());
  }

  scene(scene const&) = delete;
  scene& operator=(scene const&) = delete;
  ~scene() { demolish<<<raytracer::sphere_count, 1>>>(world_); }

  void render(raytracer::Settings const& settings,
              thrust::device_vector<samples::Pixel>& frame) const {
    constexpr unsigned threads = 128;
    auto const blocks = static_cast<unsigned>((frame.size() + threads - 1) / threads);
    trace_pixels<<<blocks, threads>>>(world_, raytracer::Camera(settings), settings.samples,
                                      frame.data().get(), frame.size());
    check(cudaGetLastError());
  }

private:
  thrust::device_vector<Surface*> surfaces_;
  thrust::device_vector<Material*> materials_;
  world world_{surfaces_.data().get(), materials_.data().get(), raytracer::sphere_count};
};

}  // namespace bench::raytrace_baseline
