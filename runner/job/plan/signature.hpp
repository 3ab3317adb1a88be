#pragma once

#include <string>
#include <vector>

#include "compile/program.hpp"
#include "manifest/manifest.hpp"

namespace runner::planning {

/// "float const* a"
std::string declaration_of(const Parameter& parameter);

/// An `argument-mismatch`, unless there is an argument for each parameter, and no two have changed places.
std::optional<Finding> check_count_and_order(const std::vector<manifest::Argument>& arguments, const Location& location,
                                             const Kernel& kernel, bool check_order);

}  // namespace runner::planning
