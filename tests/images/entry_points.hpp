// The body of both libraries. It is static, so that each has its own.
#pragma once

#include "libraries.hpp"

#include <cuda/std/functional>

namespace images {

static library entry_points() {
  return {
      .add = [](numbers& to, int value) { to.emplace_back<Literal>(value); },
      .sum =
          [](numbers const& of) {
            return polyheap::transform_reduce(of, 0, cuda::std::plus<>{}, ValueOf{});
          },
      .make = [](int value) -> number { return polyheap::make_device_object<Literal>(value); },
      .read = [](number const& one) { return one.read<int>(ValueOf{}); },
  };
}

}  // namespace images
