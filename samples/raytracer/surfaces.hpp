// The things that a ray can hit.
#pragma once

#include <raytracer/materials.hpp>

#include <cuda/std/cmath>
#include <cuda/std/limits>

namespace raytracer {

struct Ray {
  Vec3 origin;
  Vec3 direction;  // of length 1

  [[nodiscard]] POLYHEAP_FN Vec3 at(float distance) const { return origin + distance * direction; }
};

struct Hit {
  float distance = cuda::std::numeric_limits<float>::infinity();
  Vec3 normal{};
  Material const* material = nullptr;  // null if the ray has hit nothing
};

class Surface {
public:
  POLYHEAP_FN virtual ~Surface() {}

  // Replaces `nearest` if the ray meets this surface sooner.
  POLYHEAP_FN virtual void intersect(Ray const& ray, Hit& nearest) const = 0;
};

// Aligned so that a GPU fetches it with one load.
struct alignas(16) Ball {
  Vec3 centre;
  float radius;
};

class Sphere final : public Surface {
public:
  POLYHEAP_FN Sphere(Ball ball, Material const* material) : material_(material), ball_(ball) {}

  POLYHEAP_FN void intersect(Ray const& ray, Hit& nearest) const override {
    constexpr float too_close = 0.001F;  // rounding would have a ray hit the point that it left
    Ball const ball = ball_;
    Vec3 const to_centre = ball.centre - ray.origin;
    float const midway = dot(to_centre, ray.direction);
    float const half_chord_squared =
        midway * midway - (dot(to_centre, to_centre) - ball.radius * ball.radius);
    if (half_chord_squared <= 0) return;

    float const half_chord = cuda::std::sqrt(half_chord_squared);
    float const distance =
        midway - half_chord > too_close ? midway - half_chord : midway + half_chord;
    if (distance <= too_close || distance >= nearest.distance) return;
    nearest = {distance, (1 / ball.radius) * (ray.at(distance) - ball.centre), material_};
  }

private:
  Material const* material_;
  Ball ball_;
};

}  // namespace raytracer
