#include "entry_points.hpp"

images::library images::library_a() { return entry_points(); }
