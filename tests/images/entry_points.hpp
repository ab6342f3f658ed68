// The body of both libraries. The functions are static, so that each library has its own.
#pragma once

#include <cuda/std/functional>

#include "libraries.hpp"

namespace images {

static void add(numbers& to, int value) { to.emplace_back<Literal>(value); }

static int sum(numbers const& of) {
  return polyheap::transform_reduce(of, 0, cuda::std::plus<>{}, ValueOf{});
}

static number make(int value) { return polyheap::make_device_object<Literal>(value); }

static int read(number const& one) { return one.read<int>(ValueOf{}); }

}  // namespace images
