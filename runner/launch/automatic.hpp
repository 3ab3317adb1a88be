#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "launch/validate.hpp"

// `auto` and `cover`. The launch must suit every target in `on`, and is made for the first.
namespace runner {

/// `blockDim: auto`: the size with the best occupancy, and of equals the nearest to 256, laid over the axes that the
/// kernel reads. `launch_with` gives the whole launch for a block, as the grid and shared memory may follow it.
Dim3 best_block(const std::vector<KernelOnTarget>& on, const std::optional<Dim3>& cover,
                const std::function<Launch(const Dim3& block)>& launch_with);

/// `cover`: enough blocks for that many threads.
Dim3 covering_grid(const Dim3& cover, const Dim3& block);

/// `gridDim: auto`: as many blocks as run at once. The launch's own grid is ignored.
Dim3 filling_grid(const Launch& launch, const std::vector<KernelOnTarget>& on);

}  // namespace runner
