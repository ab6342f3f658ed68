// The scene's objects in polyheap containers, and the kernel that renders them.
#pragma once

#include <polyheap/polyheap.hpp>
#include <raytracer/tracer.hpp>

#include <thrust/device_vector.h>
#include <cuda/std/span>

#include <cstddef>

namespace raytracer {

namespace ph = polyheap;

// The scene as a kernel sees it. Its classes are final, so a call on a known type is inlined.
struct SceneRef {
  cuda::std::span<ph::handle<Sphere>> spheres;

  [[nodiscard]] POLYHEAP_DEVICE Hit nearest_hit(Ray const& ray) const {
    Hit nearest;
    for (Sphere const& sphere : spheres) sphere.intersect(ray, nearest);
    return nearest;
  }

  // A material that is not listed here still works, by a virtual call.
  POLYHEAP_DEVICE static Bounce scatter(Ray const& ray, Hit const& hit, Random& random) {
    return ph::visit<Matte, Metal, Glass>(*hit.material, [&](auto const& material) {
      return material.scatter(ray.direction, hit.normal, random);
    });
  }
};

struct Scene {
  ph::object_vector<Material> materials;
  ph::object_vector<Surface> surfaces;
};

inline Scene build_scene() {
  Scene scene;
  scene.materials.append_mixed(
      sphere_count,
      [] POLYHEAP_DEVICE(std::size_t i, ph::slot<Material> slot) { emplace_material(i, slot); });
  auto const materials = scene.materials.ref();
  scene.surfaces.append<Sphere>(sphere_count, [materials] POLYHEAP_DEVICE(std::size_t i) {
    return Sphere(ball_of(i), materials[i].get());
  });
  return scene;
}

// Fills `frame`, which has an element for each pixel, and waits until it is done.
inline void render(Scene const& scene, Settings const& settings,
                   thrust::device_vector<samples::Pixel>& frame) {
  auto const spheres = scene.surfaces.of<Sphere>();
  SceneRef const world{spheres.ref()};
  Camera const camera(settings);
  int const paths = settings.samples;
  samples::Pixel* const pixels = frame.data().get();
  ph::launch(frame.size(),
             [=] POLYHEAP_DEVICE(std::size_t i) { pixels[i] = trace(world, camera, i, paths); });
  scene.surfaces.synchronize();
}

}  // namespace raytracer
