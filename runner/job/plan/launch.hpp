#pragma once

#include <optional>
#include <vector>

#include "launch/validate.hpp"
#include "manifest/expression.hpp"
#include "manifest/manifest.hpp"

namespace runner::planning {

/// Nothing if it has an `auto`, and the kernel that would decide it did not compile. `owner` is blamed for a missing
/// key. Sizes that break a limit are left for validation.
std::optional<Launch> evaluate_launch(const manifest::LaunchKeys& keys, const Location& owner,
                                      const manifest::Scope& scope, const std::vector<KernelOnTarget>& on);

LaunchLocations locations_of(const manifest::LaunchKeys& keys, const Location& owner);

/// The scope with blockDim.x, gridDim.x and the rest.
manifest::Scope with_launch(manifest::Scope scope, const Launch& launch);

}  // namespace runner::planning
