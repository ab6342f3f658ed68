#include "entry_points.hpp"

images::library images::library_b() { return {add, sum, make, read}; }
