// Runs the figures that the other files register. `report` prints them one to a line.
#include <benchmark/benchmark.h>
#include <cuda_runtime.h>

#include <string>

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;

  // Without a GPU the figures can still be listed, and each says why it failed.
  cudaDeviceProp card{};
  if (cudaGetDeviceProperties(&card, 0) == cudaSuccess) {
    benchmark::AddCustomContext("card", card.name);
  }

  // The built-in heap's figures are slow and need a process of their own, so they must be named.
  std::string const filter = benchmark::GetBenchmarkFilter();
  benchmark::RunSpecifiedBenchmarks(filter.empty() ? "-^builtin_" : filter);
  benchmark::Shutdown();
}
