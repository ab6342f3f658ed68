// The closing scene of Peter Shirley's "Ray Tracing in One Weekend", as a function of each sphere's
// index: a field of small spheres, three large ones, and the ground.
#pragma once

#include <raytracer/surfaces.hpp>

#include <cstddef>

namespace raytracer {

inline constexpr std::size_t field_side = 22;
inline constexpr std::size_t glass_sphere = field_side * field_side;
inline constexpr std::size_t matte_sphere = glass_sphere + 1;
inline constexpr std::size_t metal_sphere = glass_sphere + 2;
inline constexpr std::size_t ground_sphere = glass_sphere + 3;
inline constexpr std::size_t sphere_count = ground_sphere + 1;

// Keeps the draws for different purposes apart.
enum Seed : unsigned char { position_seed, material_seed, pixel_seed };

POLYHEAP_FN inline Ball ball_of(std::size_t sphere) {
  if (sphere == glass_sphere) return {{0, 1, 0}, 1};
  if (sphere == matte_sphere) return {{-4, 1, 0}, 1};
  if (sphere == metal_sphere) return {{4, 1, 0}, 1};
  if (sphere == ground_sphere) return {{0, -1000, -1}, 1000};

  Random random(position_seed, sphere);
  std::size_t const row = sphere / field_side;
  std::size_t const column = sphere % field_side;
  float const x = static_cast<float>(row) - field_side / 2.F + random.uniform();
  float const z = static_cast<float>(column) - field_side / 2.F + random.uniform();
  return {{x, 0.2F, z}, 0.2F};
}

// Builds a sphere's material by `slot.emplace<T>(arguments...)`, and returns it.
template <class Slot>
POLYHEAP_DEVICE Material* emplace_material(std::size_t sphere, Slot slot) {
  constexpr float glass_index = 1.5F;
  if (sphere == glass_sphere) return slot.template emplace<Glass>(glass_index);
  if (sphere == matte_sphere) return slot.template emplace<Matte>(Vec3{0.4F, 0.2F, 0.1F});
  if (sphere == metal_sphere) return slot.template emplace<Metal>(Vec3{0.7F, 0.6F, 0.5F}, 0.F);
  if (sphere == ground_sphere) return slot.template emplace<Matte>(Vec3{0.5F, 0.5F, 0.5F});

  Random random(material_seed, sphere);
  float const kind = random.uniform();
  Vec3 const u{random.uniform(), random.uniform(), random.uniform()};
  Vec3 const v{random.uniform(), random.uniform(), random.uniform()};
  if (kind < 0.8F) return slot.template emplace<Matte>(u * v);
  if (kind < 0.95F) return slot.template emplace<Metal>(0.5F * (Vec3{1, 1, 1} + u), 0.5F * v.x);
  return slot.template emplace<Glass>(glass_index);
}

}  // namespace raytracer
