// How do I push_back from every thread, and get a std::vector back?
#include "answer.hpp"

#include <polyheap/polyheap.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace ph = polyheap;

constexpr std::size_t side = 1024;

struct Cell {
  std::size_t row;
  std::size_t column;

  POLYHEAP_FN explicit Cell(std::size_t index) : row(index / side), column(index % side) {}
};

std::vector<Cell> cells_below_diagonal() {
  ph::concurrent_vector<Cell> found;  // no guess at how many
  auto const out = found.ref();
  ph::launch(side * side, [out] POLYHEAP_DEVICE(std::size_t i) {
    Cell const cell(i);
    if (cell.column < cell.row) out.push_back(cell);
  });
  return found.to_host();
}

void count_cells() {
  std::vector<Cell> const cells = cells_below_diagonal();
  std::vector<bool> seen(side * side);
  for (Cell const& cell : cells) seen.at(cell.row * side + cell.column) = cell.column < cell.row;
  samples::expect("cells", cells.size(), side * (side - 1) / 2);
  samples::expect<std::size_t>("distinct cells", std::count(seen.begin(), seen.end(), true),
                               cells.size());
}

int main(int argc, char** argv) {
  return samples::answer<count_cells>(argc, argv, "push_back from every thread");
}
