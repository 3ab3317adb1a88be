#pragma once

#include <string>
#include <vector>

#include "launch/target.hpp"

namespace runner {

/// A table of the main limits, one row for each.
std::string format_targets(const std::vector<Target>& targets);
/// Every limit, one on each line.
std::string format_target(const Target& target);

}  // namespace runner
