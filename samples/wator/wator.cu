// Wa-Tor, A. K. Dewdney's world of fish and sharks. Every animal is an object in a pool, and is
// born and dies inside a kernel. animals.hpp has their behaviour, and sea.hpp the passes.
#include <common/png.hpp>
#include <common/program.hpp>
#include <common/random.hpp>
#include <common/stopwatch.hpp>
#include <wator/sea.hpp>

#if POLYHEAP_CUDA
#include <wator/xorwow.hpp>
#endif

#include <cstdio>
#include <string>

namespace {

// The populations depend on the generator alone: both back ends agree if given the same one.
#if POLYHEAP_CUDA
using Generator = wator::Xorwow;
#else
using Generator = samples::Random;
#endif

struct Options {
  int width = 2048;
  int height = 1024;
  int steps = 500;
  std::string csv = "wator.csv";
  std::string output = "wator.png";
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--width", options.width, "Cells across")->check(CLI::Range(1, 16384));
  app.add_option("--height", options.height, "Cells down")->check(CLI::Range(1, 16384));
  app.add_option("--steps", options.steps, "Steps to simulate")
      ->check(CLI::Range(0, 1'000'000'000));
  app.add_option("--csv", options.csv, "The file for each step's populations");
  app.add_option("--output", options.output, "The PNG file for the sea at the end");
}

void simulate(Options const& options) {
  samples::OutputFile table(options.csv);
  samples::OutputFile image(options.output);
  wator::Sea<Generator> sea(options.width, options.height);

  table.stream() << "step,fish,sharks\n";
  std::printf("%8s %10s %10s\n", "step", "fish", "sharks");
  double stepping_ms = 0;
  for (int step = 0; step <= options.steps; ++step) {
    if (step != 0) {
      samples::Stopwatch const stopwatch;
      sea.step();
      sea.synchronize();
      stepping_ms += stopwatch.milliseconds();
    }
    auto const [fish, sharks] = sea.census();
    table.stream() << step << ',' << fish << ',' << sharks << '\n';
    if (step == 1 || step == 10 || step % 50 == 0 || step == options.steps) {
      std::printf("%8d %10zu %10zu\n", step, fish, sharks);
      std::fflush(stdout);
    }
  }
  std::printf("time: %.1f ms, without set-up and counting\n", stepping_ms);
  table.close();

  samples::Picture picture(options.width, options.height);
  sea.paint(picture);
  samples::write_png(image, picture);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "Simulates fish and sharks on a torus.", declare, simulate);
}
