#pragma once

#include <optional>
#include <vector>

#include "base/geometry.hpp"

// What `tune` tries when the manifest has no `tune` key.
namespace runner {

/// How a launch's grid must go with its block.
struct LaunchHabits {
    bool grid_follows_block = false;  ///< The manifest works it out from the block, as `cover` does.
    bool any_block_covers = false;    ///< A smaller block in the same grid still does all the work.
    bool strides_by_grid = false;     ///< So does any grid.
    std::int64_t elements = 0;        ///< Of the largest buffer.
};

struct LaunchChoice {
    Dim3 block;
    std::optional<Dim3> grid;  ///< Without one, the manifest's own stands, unless `fills_device`.
    bool fills_device = false;

    bool operator==(const LaunchChoice&) const = default;
};

/// The given block, then those of 32 to 1024 threads whose sides are powers of two, on the axes that it uses.
std::vector<Dim3> blocks_like(const Dim3& block);
/// A block that is smaller than this one, and on no axis larger than any of those. Nothing for a single thread.
std::optional<Dim3> smallest_block_like(const Dim3& block);
/// Each block with a grid that covers at least what `launch` did, and with further grids if the kernel strides.
std::vector<LaunchChoice> launch_sweep(const Launch& launch, const std::vector<Dim3>& blocks,
                                       const LaunchHabits& habits);

}  // namespace runner
