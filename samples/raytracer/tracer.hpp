// The camera and the path tracer.
#pragma once

#include <common/picture.hpp>
#include <raytracer/layout.hpp>

#include <cuda/std/cmath>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace raytracer {

struct Settings {
  int width = 1200;
  int height = 800;
  int samples = 10;  // for each pixel
};

// A thin lens.
class Camera {
public:
  explicit Camera(Settings const& settings) : width_(static_cast<std::size_t>(settings.width)) {
    constexpr float focus_distance = 10;
    constexpr float vertical_field = std::numbers::pi_v<float> / 6;
    Vec3 const ahead = unit(-eye_);
    right_ = unit(cross(ahead, {0, 1, 0}));
    down_ = cross(ahead, right_);
    auto const columns = static_cast<float>(settings.width);
    auto const rows = static_cast<float>(settings.height);
    pixel_size_ = 2 * focus_distance * std::tan(vertical_field / 2) / rows;
    top_left_ = eye_ + focus_distance * ahead - across(pixel_size_ / 2, {columns, rows, 0});
  }

  // A ray from a random point of the lens through a random point of the pixel.
  POLYHEAP_FN Ray shoot(std::size_t pixel, Random& random) const {
    constexpr float lens_radius = 0.05F;
    std::size_t const row = pixel / width_;
    Vec3 const in_picture{static_cast<float>(pixel % width_) + random.uniform(),
                          static_cast<float>(row) + random.uniform(), 0};
    Vec3 const origin = eye_ + across(lens_radius, point_in_disc(random));
    return {origin, unit(top_left_ + across(pixel_size_, in_picture) - origin)};
  }

private:
  [[nodiscard]] POLYHEAP_FN Vec3 across(float scale, Vec3 offset) const {
    return scale * (offset.x * right_ + offset.y * down_);
  }

  Vec3 eye_{13, 2, 3};
  Vec3 right_{};
  Vec3 down_{};
  Vec3 top_left_{};
  float pixel_size_ = 0;
  std::size_t width_;
};

POLYHEAP_FN inline Vec3 sky(Vec3 direction) {
  float const height = (direction.y + 1) / 2;
  return (1 - height) * Vec3{1, 1, 1} + height * Vec3{0.5F, 0.7F, 1};
}

POLYHEAP_FN inline std::uint8_t gamma_encode(float light) {
  return static_cast<std::uint8_t>(cuda::std::fmin(256 * cuda::std::sqrt(light), 255.F));
}

// A pixel's colour. The `world` finds a ray's nearest hit, and scatters the ray there.
//
// One loop serves all of the pixel's paths, so a thread whose path ends starts its next one at once
// and does not wait for the longest path in its warp.
template <class World>
POLYHEAP_DEVICE samples::Pixel trace(World const& world, Camera const& camera, std::size_t pixel,
                                     int paths) {
  constexpr int most_bounces = 50;
  Random random(pixel_seed, pixel);
  Vec3 light{};
  Vec3 tint{};
  Ray ray{};
  for (int finished = 0, bounces = 0; finished < paths;) {
    if (bounces == 0) {
      ray = camera.shoot(pixel, random);
      tint = {1, 1, 1};
    }
    Hit const hit = world.nearest_hit(ray);
    if (hit.material == nullptr) {
      light += tint * sky(ray.direction);
    } else if (Bounce const bounce = world.scatter(ray, hit, random);
               !bounce.absorbed && ++bounces < most_bounces) {
      ray = {ray.at(hit.distance), unit(bounce.direction)};
      tint = tint * bounce.tint;
      continue;
    }
    bounces = 0;
    ++finished;
  }
  Vec3 const mean = (1 / static_cast<float>(paths)) * light;
  return {gamma_encode(mean.x), gamma_encode(mean.y), gamma_encode(mean.z)};
}

// The mean red, green and blue, out of 255.
inline std::array<double, 3> mean_colour(samples::Picture const& picture) {
  std::array<double, 3> mean{};
  for (samples::Pixel const pixel : picture.pixels) {
    mean[0] += pixel.red;
    mean[1] += pixel.green;
    mean[2] += pixel.blue;
  }
  for (double& channel : mean) channel /= static_cast<double>(picture.pixels.size());
  return mean;
}

}  // namespace raytracer
