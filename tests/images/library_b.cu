#include "entry_points.hpp"

images::library images::library_b() { return entry_points(); }
