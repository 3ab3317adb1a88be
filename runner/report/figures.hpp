#pragma once

#include <string>

#include "report/sweep.hpp"

// The page's pictures, each as HTML. Empty where there is nothing to draw.
namespace runner {

std::string draw_coverage(const Finding& finding);
std::string draw_occupancy(const Occupancy& occupancy, const Launch& launch);
std::string draw_break_even(const SizeSweep& sweep);
/// One chart for each axis.
std::string draw_times_by_setting(const Ranking& ranking);

}  // namespace runner
