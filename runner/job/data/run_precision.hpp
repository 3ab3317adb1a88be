#pragma once

#include "job/plan/plan.hpp"
#include "plugin/precision.hpp"

namespace runner {

/// How precisely the plan's kernels work out an output, going by their PTX. For one of integers, that is the
/// precision of the floats that it may be made from.
Precision precision_for(const Plan& plan, const Field& output);

}  // namespace runner
