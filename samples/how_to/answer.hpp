// What the answers to "How do I" share: main(), and a check of the result.
#pragma once

#include <common/program.hpp>

#include <iostream>
#include <stdexcept>
#include <string>

namespace samples {

// Prints a result, and throws if it is not the expected one.
template <class T>
void expect(std::string const& what, T const& result, T const& expected) {
  std::cout << what << ": " << result << '\n';
  if (result != expected) throw std::runtime_error(what + " should be " + std::to_string(expected));
}

struct NoOptions {};

template <void (*Body)()>
int answer(int argc, char** argv, char const* question) {
  return run<NoOptions>(
      argc, argv, question, [](CLI::App&, NoOptions&) {}, [](NoOptions const&) { Body(); });
}

}  // namespace samples
