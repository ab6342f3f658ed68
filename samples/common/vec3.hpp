// Three floats: a point, a direction or a colour.
#pragma once

#include <common/random.hpp>
#include <polyheap/config.hpp>

#include <cuda/std/cmath>

namespace samples {

struct Vec3 {
  float x;
  float y;
  float z;

  POLYHEAP_FN friend constexpr Vec3 operator+(Vec3 a, Vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  POLYHEAP_FN friend constexpr Vec3 operator-(Vec3 a, Vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  POLYHEAP_FN friend constexpr Vec3 operator*(Vec3 a, Vec3 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
  }
  POLYHEAP_FN friend constexpr Vec3 operator*(float k, Vec3 a) {
    return {k * a.x, k * a.y, k * a.z};
  }
  POLYHEAP_FN friend constexpr Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
  POLYHEAP_FN constexpr Vec3& operator+=(Vec3 other) { return *this = *this + other; }
};

POLYHEAP_FN constexpr float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

POLYHEAP_FN constexpr Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

POLYHEAP_FN inline Vec3 unit(Vec3 a) { return (1 / cuda::std::sqrt(dot(a, a))) * a; }

// A uniformly random point of the unit ball, or of its section along the `axes` that are 1.
POLYHEAP_FN inline Vec3 point_within(Vec3 axes, Random& random) {
  for (;;) {
    Vec3 const point =
        axes * Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
    if (dot(point, point) < 1) return point;
  }
}

POLYHEAP_FN inline Vec3 point_in_ball(Random& random) { return point_within({1, 1, 1}, random); }
POLYHEAP_FN inline Vec3 point_in_disc(Random& random) { return point_within({1, 1, 0}, random); }

}  // namespace samples
