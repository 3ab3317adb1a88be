#pragma once

#include <string>
#include <vector>

#include "compile/program.hpp"
#include "manifest/manifest.hpp"

namespace runner::planning {

/// "float const* a"
std::string declaration_of(const Parameter& parameter);

/// Throws Error (argument-mismatch) unless there is an argument for each parameter, and no two have changed places.
void check_count_and_order(const std::vector<manifest::Argument>& arguments, const Location& location,
                           const Kernel& kernel, bool check_order);

}  // namespace runner::planning
