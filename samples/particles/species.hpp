// The kinds of particle, in units in which an electron's mass and charge are about 1.
#pragma once

#include <common/vec3.hpp>
#include <polyheap/config.hpp>

namespace particles {

using samples::Vec3;

struct Motion {
  Vec3 position;
  Vec3 velocity;
};

class Particle {
public:
  POLYHEAP_FN explicit Particle(Motion start) : motion_(start) {}
  POLYHEAP_FN virtual ~Particle() {}

  [[nodiscard]] POLYHEAP_FN virtual float mass() const = 0;
  [[nodiscard]] POLYHEAP_FN virtual float charge() const = 0;

  [[nodiscard]] POLYHEAP_FN Vec3 position() const { return motion_.position; }
  [[nodiscard]] POLYHEAP_FN float speed_squared() const {
    return dot(motion_.velocity, motion_.velocity);
  }
  [[nodiscard]] POLYHEAP_FN float kinetic_energy() const { return mass() * speed_squared() / 2; }

  POLYHEAP_FN void drift(float time) { motion_.position += time * motion_.velocity; }
  POLYHEAP_FN void kick(Vec3 impulse) { motion_.velocity += (1 / mass()) * impulse; }

private:
  Motion motion_;
};

class Electron final : public Particle {
public:
  POLYHEAP_FN explicit Electron(Motion start) : Particle(start) {}
  [[nodiscard]] POLYHEAP_FN float mass() const override { return 1; }
  [[nodiscard]] POLYHEAP_FN float charge() const override { return -1; }
};

class Ion final : public Particle {
public:
  POLYHEAP_FN Ion(Motion start, int lost_electrons)
      : Particle(start), lost_electrons_(lost_electrons) {}
  [[nodiscard]] POLYHEAP_FN float mass() const override { return 8; }
  [[nodiscard]] POLYHEAP_FN float charge() const override {
    return static_cast<float>(lost_electrons_);
  }

private:
  int lost_electrons_;
};

class Dust final : public Particle {
public:
  POLYHEAP_FN Dust(Motion start, float radius) : Particle(start), radius_(radius) {}
  [[nodiscard]] POLYHEAP_FN float mass() const override { return radius_ * radius_ * radius_; }
  [[nodiscard]] POLYHEAP_FN float charge() const override { return 0; }

private:
  float radius_;
};

}  // namespace particles
