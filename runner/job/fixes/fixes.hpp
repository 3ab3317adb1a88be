#pragma once

#include <functional>

#include "job/plan/plan.hpp"

namespace runner {

/// Runs the job again with other overrides, proposing no fixes. Its status is `valid` if it could only be validated:
/// under `check`, or because the job is too large to try.
using Trial = std::function<Result(const Overrides&)>;

/// Adds the likely cause to coverage findings and, for a rejected or failed launch, searches within a small budget for
/// one that passes and attaches it as a fix. `plan` is null if none could be made.
void explain_and_fix(Result& result, const PlanRequest& request, const Plan* plan, const Trial& trial);

}  // namespace runner
