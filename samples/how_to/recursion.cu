// Can device functions recurse and take functions, with data that lives from kernel to kernel?
#include "answer.hpp"

#include <polyheap/polyheap.hpp>

#include <cuda/std/utility>

#include <cstddef>

namespace ph = polyheap;

// Gives the value of the variable with this number.
using Lookup = ph::function<double(int)>;

struct Expression {
  [[nodiscard]] POLYHEAP_FN virtual double evaluate(Lookup const& lookup) const = 0;
  POLYHEAP_FN virtual ~Expression() {}  // NOLINT(modernize-use-equals-default)
};

struct Variable : Expression {
  int number;

  POLYHEAP_FN explicit Variable(int which) : number(which) {}
  [[nodiscard]] POLYHEAP_FN double evaluate(Lookup const& lookup) const override {
    return lookup(number);
  }
};

struct Sum : Expression {
  ph::unique_ptr<Expression> left;
  ph::unique_ptr<Expression> right;

  POLYHEAP_FN Sum(ph::unique_ptr<Expression> a, ph::unique_ptr<Expression> b)
      : left(cuda::std::move(a)), right(cuda::std::move(b)) {}
  [[nodiscard]] POLYHEAP_FN double evaluate(Lookup const& lookup) const override {
    return left->evaluate(lookup) + right->evaluate(lookup);
  }
};

// x1 + x2 + ... + xn, as a tree that is n deep.
struct Series {
  ph::unique_ptr<Expression> root = ph::make_unique<Variable>(1);

  POLYHEAP_FN explicit Series(int n) {
    for (int i = 2; i <= n; ++i) {
      root = ph::make_unique<Sum>(cuda::std::move(root), ph::make_unique<Variable>(i));
    }
  }
};

double evaluate(ph::device_object<Series> const& tree, Lookup lookup) {
  return tree.read<double>([lookup]
                           POLYHEAP_DEVICE(Series const& s) { return s.root->evaluate(lookup); });
}

void build_and_evaluate() {
  ph::reserve_stack(std::size_t{16} << 10);
  auto const tree = ph::make_device_object<Series>(64);  // one kernel builds it, later ones use it
  double const ones = evaluate(tree, [] POLYHEAP_DEVICE(int) { return 1.0; });
  double const counted = evaluate(tree, [] POLYHEAP_DEVICE(int n) { return 1.0 * n; });

  samples::expect("1 + 1 + ... + 1", ones, 64.0);
  samples::expect("1 + 2 + ... + 64", counted, 2080.0);
}

int main(int argc, char** argv) {
  return samples::answer<build_and_evaluate>(argc, argv, "A recursive expression tree");
}
