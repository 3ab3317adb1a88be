#include "batch/launch_sweep.hpp"

#include <algorithm>

namespace runner {
namespace {

constexpr std::int64_t most_threads = 1024;
/// From a few blocks for each SM to a grid too large for its size to matter.
constexpr std::int64_t stride_grids[] = {1 << 8, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18};

Dim3 grid_with_same_coverage(const Launch& launch, const Dim3& block) {
    Dim3 grid;
    for (int axis = 0; axis < 3; ++axis) {
        grid[axis] = ceil_div(Dim3{launch.grid[axis], launch.block[axis]}.volume(), block[axis]);
        if (launch.cluster) grid[axis] = round_up(grid[axis], std::max<std::int64_t>((*launch.cluster)[axis], 1));
    }
    return grid;
}

}  // namespace

std::vector<Dim3> blocks_like(const Dim3& block) {
    constexpr Dim3 longest{most_threads, 32, 8};
    std::vector<Dim3> shapes = {Dim3{}};
    int rank = 0;
    for (int axis = 0; axis < 3; ++axis) {
        if (block[axis] <= 1 && (axis > 0 || block.volume() > 1)) continue;
        std::vector<Dim3> grown;
        for (Dim3 shape : shapes)  // Fewer than 8 threads along the first axis waste most of each memory transaction.
            for (shape[axis] = rank == 0 ? 8 : 1; shape[axis] <= longest[rank]; shape[axis] *= 2)
                grown.push_back(shape);
        shapes = std::move(grown);
        ++rank;
    }
    std::erase_if(shapes, [&](const Dim3& shape) {
        return shape.volume() < warp_size || shape.volume() > most_threads || shape == block;
    });
    if (std::min({block.x, block.y, block.z}) > 0) shapes.insert(shapes.begin(), block);
    return shapes;
}

std::optional<Dim3> smallest_block_like(const Dim3& block) {
    Dim3 smallest;
    for (int axis = 0; axis < 3; ++axis) smallest[axis] = std::max<std::int64_t>(block[axis] / 2, 1);
    for (const Dim3& other : blocks_like(block))
        for (int axis = 0; axis < 3; ++axis) smallest[axis] = std::min(smallest[axis], other[axis]);
    return smallest == block ? std::nullopt : std::optional(smallest);
}

std::vector<LaunchChoice> launch_sweep(const Launch& launch, const std::vector<Dim3>& blocks,
                                       const LaunchHabits& habits) {
    std::vector<LaunchChoice> choices;
    for (const Dim3& block : blocks) {
        const bool grid_stands = habits.grid_follows_block || habits.any_block_covers;
        choices.push_back({block, grid_stands ? std::nullopt : std::optional(grid_with_same_coverage(launch, block))});
        if (!habits.strides_by_grid) continue;
        choices.push_back({.block = block, .fills_device = true});
        const std::int64_t one_element_each = std::max<std::int64_t>(ceil_div(habits.elements, block.volume()), 1);
        for (const std::int64_t size : stride_grids)
            if (size < one_element_each) choices.push_back({block, Dim3{size}});
        choices.push_back({block, Dim3{one_element_each}});
    }
    return choices;
}

}  // namespace runner
