#include "launch/automatic.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "launch/residency.hpp"

namespace runner {
namespace {

/// For a bare compute capability. Any grid is right for a kernel that strides.
constexpr int assumed_sm_count = 16;

/// Puts `first` on the first of the axes, and splits the rest of `size` about evenly over the others.
Dim3 spread(std::int64_t size, std::int64_t first, const std::vector<int>& axes) {
    Dim3 extents;
    extents[axes.empty() ? 0 : axes[0]] = axes.size() > 1 ? first : size;
    if (axes.size() > 1) extents[axes[1]] = size / first;
    while (axes.size() > 2 && extents.y % 2 == 0 && extents.y > 2 * extents.z) extents.y /= 2, extents.z *= 2;
    return extents;
}

}  // namespace

Dim3 best_block(const std::vector<KernelOnTarget>& on, const std::optional<Dim3>& cover,
                const std::function<Launch(const Dim3& block)>& launch_with) {
    const ptx::KernelFacts& facts = facts_of(on.front());
    if (facts.required_threads) return *facts.required_threads;
    std::vector<int> axes;
    for (int axis = 0; axis < 3; ++axis) {
        // Cooperative groups read every axis of threadIdx on behalf of a kernel that indexes by x alone.
        const bool wanted =
            cover ? (*cover)[axis] > 1 : axis == 0 || (facts.reads_block_index[axis] && !facts.syncs_grid);
        if (wanted && facts.reads_thread_index[axis]) axes.push_back(axis);
    }

    const int largest = largest_block(on.front());
    Dim3 best{std::clamp(largest, 1, warp_size)};
    std::tuple<bool, int, bool, double> best_score{};
    for (int threads = warp_size; threads <= largest; threads += warp_size) {
        const Dim3 block = spread(threads, warp_size, axes);
        const Launch launch = launch_with(block);
        const bool legal = std::all_of(on.begin(), on.end(), [&](const KernelOnTarget& each) {
            return validate_launch(launch, each, {}).empty();
        });
        const std::tuple score{legal, threads * residency_of(block, launch.shared_bytes, on.front()).blocks(),
                               (threads & (threads - 1)) == 0, -std::abs(std::log2(threads / 256.0))};
        if (threads == warp_size || score > best_score) best = block, best_score = score;
    }
    return best;
}

Dim3 covering_grid(const Dim3& cover, const Dim3& block) {
    Dim3 grid;
    for (int axis = 0; axis < 3; ++axis) grid[axis] = ceil_div(cover[axis], std::max<std::int64_t>(block[axis], 1));
    return grid;
}

Dim3 filling_grid(const Launch& launch, const std::vector<KernelOnTarget>& on) {
    const auto capacity = [&](const KernelOnTarget& each) {
        const int sms = each.target.sm_count > 0 ? each.target.sm_count : assumed_sm_count;
        return std::int64_t{std::max(residency_of(launch.block, launch.shared_bytes, each).blocks(), 1)} * sms;
    };
    std::int64_t blocks = capacity(on.front());
    if (launch.cooperative)
        for (const KernelOnTarget& each : on) blocks = std::min(blocks, capacity(each));

    std::vector<int> axes;
    for (int axis = 0; axis < 3; ++axis)
        if (facts_of(on.front()).reads_grid_size[axis] && on.front().target.max_grid[axis] > 1 &&
            (axes.empty() || launch.block[axis] > 1))
            axes.push_back(axis);
    auto side = static_cast<std::int64_t>(std::sqrt(blocks));
    while (blocks % side != 0) --side;
    Dim3 grid = spread(blocks, side, axes);
    if (const std::optional<Dim3> cluster = cluster_of(launch, on.front()); cluster && size_of(*cluster) > 0)
        for (int axis = 0; axis < 3; ++axis)
            grid[axis] = std::max<std::int64_t>(grid[axis] / (*cluster)[axis], 1) * (*cluster)[axis];
    return grid;
}

}  // namespace runner
