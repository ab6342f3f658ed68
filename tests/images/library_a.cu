#include "entry_points.hpp"

images::library images::library_a() { return {add, sum, make, read}; }
