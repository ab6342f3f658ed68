// What every sample's main() does: parse the arguments, name the back end and report errors.
#pragma once

#include <polyheap/config.hpp>
#include <polyheap/error.hpp>
#include <polyheap/heap.hpp>

#include <CLI/CLI.hpp>

#include <cstdlib>
#include <exception>
#include <iostream>

namespace samples {

// The exit status of a program that cannot run here, which ctest counts as a skip.
inline constexpr int exit_no_gpu = 77;

inline bool gpu_is_missing() {
#if POLYHEAP_CUDA
  int devices = 0;
  return cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0;
#else
  return false;
#endif
}

// Calls `declare(app, options)` to declare the command line, parses it, and calls `body(options)`.
// Returns the program's exit status.
template <class Options, class Declare>
int run(int argc, char** argv, char const* description, Declare declare,
        void (*body)(Options const&)) {
  try {
    Options options;
    CLI::App app{description};
    app.option_defaults()->always_capture_default();
    declare(app, options);
    CLI11_PARSE(app, argc, argv);

    polyheap::default_heap();  // says what is missing, before Thrust fails less clearly
    std::cout << "back end: " << polyheap::back_end << '\n';
    body(options);
    return EXIT_SUCCESS;
  } catch (polyheap::cuda_error const& error) {
    std::cerr << "error: " << error.what() << '\n';
    return gpu_is_missing() ? exit_no_gpu : EXIT_FAILURE;
  } catch (std::exception const& error) {
    std::cerr << "error: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}

}  // namespace samples
