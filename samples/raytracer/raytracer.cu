// A path tracer whose spheres and materials are objects with virtual functions. scene.hpp has all
// of its use of polyheap.
#include <common/png.hpp>
#include <common/program.hpp>
#include <common/stopwatch.hpp>
#include <raytracer/scene.hpp>

#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <cstdio>
#include <string>

namespace {

struct Options {
  raytracer::Settings settings;
  std::string output = "raytracer.png";
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--width", options.settings.width, "Pixels across")->check(CLI::Range(1, 16384));
  app.add_option("--height", options.settings.height, "Pixels down")->check(CLI::Range(1, 16384));
  app.add_option("--samples", options.settings.samples, "Rays for each pixel")
      ->check(CLI::Range(1, 100'000));
  app.add_option("--output", options.output, "The PNG file to write");
}

void draw(Options const& options) {
  raytracer::Settings const& settings = options.settings;
  samples::OutputFile file(options.output);
  samples::Picture picture(settings.width, settings.height);
  thrust::device_vector<samples::Pixel> frame(picture.pixels.size());
  raytracer::Scene const scene = raytracer::build_scene();

  std::printf("rendering %zu spheres at %d x %d, %d samples a pixel\n", scene.surfaces.size(),
              settings.width, settings.height, settings.samples);
  std::fflush(stdout);
  samples::Stopwatch const stopwatch;
  raytracer::render(scene, settings, frame);
  std::printf("time: %.1f ms\n", stopwatch.milliseconds());

  thrust::copy(frame.begin(), frame.end(), picture.pixels.begin());
  auto const [red, green, blue] = raytracer::mean_colour(picture);
  std::printf("mean colour: %.1f %.1f %.1f\n", red, green, blue);
  samples::write_png(file, picture);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "Renders a field of matte, metal and glass spheres.", declare,
                      draw);
}
