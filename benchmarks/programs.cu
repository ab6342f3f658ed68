// Two whole programs, the Wa-Tor and ray tracer samples, against versions without polyheap.
#include "harness.hpp"
#include "raytrace_baseline.hpp"
#include "wator_baseline.hpp"

#include <raytracer/scene.hpp>
#include <wator/sea.hpp>
#include <wator/xorwow.hpp>

#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <string>

namespace {

constexpr int rounds = 3;

// The time of 500 steps, which must end with the populations that DynaSOAr's Wa-Tor reports.
template <class Sea>
double wator_ms(std::string const& name) {
  Sea sea(2048, 1024);
  double const ms = bench::wall_ms([&] {
    for (int step = 0; step < 500; ++step) sea.step();
  });
  wator::Census const census = sea.census();
  bench::check(census == wator::Census{.fish = 197541, .sharks = 186789},
               name + " has the wrong populations: " + std::to_string(census.fish) + " fish and " +
                   std::to_string(census.sharks) + " sharks");
  return ms;
}

template <class Sea>
double time_wator(bench::details& out, std::string const& name) {
  return out.time(name, bench::median([&] { return wator_ms<Sea>(name); }, rounds));
}

double wator_ratio(bench::details& out) {
  double const ours = time_wator<wator::Sea<wator::Xorwow>>(out, "polyheap");
  return ours / time_wator<bench::wator_baseline::sea>(out, "struct_of_arrays");
}

// The time of `render(settings, frame)` at full size. The reference colour is that of Roger Allen's
// CUDA version of the scene, whose small spheres come from other random numbers.
template <class Render>
double time_render(bench::details& out, std::string const& name, Render render) {
  raytracer::Settings const settings;
  samples::Picture picture(settings.width, settings.height);
  thrust::device_vector<samples::Pixel> frame(picture.pixels.size());
  auto const round = [&] { return bench::wall_ms([&] { render(settings, frame); }); };
  double const ms = out.time(name, bench::median(round, rounds));

  thrust::copy(frame.begin(), frame.end(), picture.pixels.begin());
  constexpr std::array reference{142.6, 156.4, 174.2};
  auto const mean = raytracer::mean_colour(picture);
  for (std::size_t i = 0; i < mean.size(); ++i) {
    bench::check(std::abs(mean[i] - reference[i]) <= 7,
                 name + " has a mean of " + std::to_string(mean[i]) + " in channel " +
                     std::to_string(i) + ", not about " + std::to_string(reference[i]));
  }
  return ms;
}

double raytrace_ratio(bench::details& out) {
  raytracer::Scene const scene = raytracer::build_scene();
  double const ours = time_render(out, "polyheap", [&](auto const& settings, auto& frame) {
    raytracer::render(scene, settings, frame);
  });
  bench::raytrace_baseline::scene const plain;
  double const theirs = time_render(out, "virtual_calls", [&](auto const& settings, auto& frame) {
    plain.render(settings, frame);
  });
  return theirs / ours;
}

bench::figure const wator_figure{"wator", wator_ratio, bench::at_most(1.25)};
bench::figure const raytrace_figure{"raytrace", raytrace_ratio, bench::at_least(2)};

}  // namespace
