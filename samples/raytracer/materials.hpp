// What a surface does to the light that meets it.
#pragma once

#include <common/random.hpp>
#include <common/vec3.hpp>
#include <polyheap/config.hpp>

#include <cuda/std/cmath>

namespace raytracer {

using samples::Random;
using samples::Vec3;

struct Bounce {
  Vec3 direction;  // of any length
  Vec3 tint;       // the share of each colour that goes on
  bool absorbed = false;
};

class Material {
public:
  POLYHEAP_FN virtual ~Material() {}

  // Both vectors have length 1, and the normal points out of the object.
  POLYHEAP_FN virtual Bounce scatter(Vec3 incoming, Vec3 normal, Random& random) const = 0;

protected:
  POLYHEAP_FN static Vec3 reflect(Vec3 incoming, Vec3 normal) {
    return incoming - 2 * dot(incoming, normal) * normal;
  }
};

class Matte final : public Material {
public:
  POLYHEAP_FN explicit Matte(Vec3 colour) : colour_(colour) {}

  POLYHEAP_FN Bounce scatter(Vec3 /*incoming*/, Vec3 normal, Random& random) const override {
    return {normal + point_in_ball(random), colour_};
  }

private:
  Vec3 colour_;
};

class Metal final : public Material {
public:
  POLYHEAP_FN Metal(Vec3 colour, float roughness) : colour_(colour), roughness_(roughness) {}

  POLYHEAP_FN Bounce scatter(Vec3 incoming, Vec3 normal, Random& random) const override {
    Vec3 const direction = reflect(incoming, normal) + roughness_ * point_in_ball(random);
    return {direction, colour_, dot(direction, normal) <= 0};
  }

private:
  Vec3 colour_;
  float roughness_;
};

class Glass final : public Material {
public:
  POLYHEAP_FN explicit Glass(float refractive_index) : index_(refractive_index) {}

  POLYHEAP_FN Bounce scatter(Vec3 incoming, Vec3 normal, Random& random) const override {
    Vec3 const clear{1, 1, 1};
    bool const entering = dot(incoming, normal) < 0;
    Vec3 const facing = entering ? normal : -normal;
    float const ratio = entering ? 1 / index_ : index_;
    float const cos_before = -dot(incoming, facing);
    float const cos_after_squared = 1 - ratio * ratio * (1 - cos_before * cos_before);
    if (cos_after_squared > 0) {
      float const cos_after = cuda::std::sqrt(cos_after_squared);
      if (random.uniform() >= reflectance(entering ? cos_before : cos_after)) {
        return {ratio * incoming + (ratio * cos_before - cos_after) * facing, clear};
      }
    }
    return {reflect(incoming, normal), clear};
  }

private:
  // Schlick's approximation, for the cosine of the angle on the side of the air.
  [[nodiscard]] POLYHEAP_FN float reflectance(float cosine) const {
    float const amplitude = (1 - index_) / (1 + index_);
    float const head_on = amplitude * amplitude;
    float const x = 1 - cosine;
    return head_on + (1 - head_on) * x * x * x * x * x;
  }

  float index_;
};

}  // namespace raytracer
