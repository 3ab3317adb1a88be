#include "launch/repair/indexing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/lists.hpp"
#include "launch/residency.hpp"

namespace runner {
namespace {

using Kind = IndexUse::Kind;

/// Rounds up, forgiving the error of a division that the compiler turned into a multiplication.
std::int64_t whole(double count) { return static_cast<std::int64_t>(std::clamp(std::ceil(count - 1e-4), 1.0, 0x1p40)); }

/// The step of the next dimension out from `index`, as a row's length is from the column. Nothing for the outermost.
std::optional<double> outer_step(const Polynomial& excess, Variables index, const Launch& launch) {
    const Launch one_thread{.grid = launch.grid};
    const double own = excess.slope(index).at(one_thread);
    std::optional<double> least;
    for (Variables other = 1; other & indices; other *= 2) {
        const Polynomial slope = excess.slope(other);
        if (slope.at(one_thread) > own && (!least || slope.at(launch) < *least)) least = slope.at(launch);
    }
    return least;
}

/// The end of the dimension that a thread's index runs along, in threads, if it is the same for every launch.
std::optional<std::int64_t> fixed_extent(const Polynomial& excess, int axis) {
    const double step = excess.slope(thread_index(axis)).at();
    if (step <= 0 || excess.uses(block_sizes | grid_sizes)) return std::nullopt;
    const double end = outer_step(excess, thread_index(axis), {}).value_or(-excess.at());
    return end > step ? std::optional(whole(end / step)) : std::nullopt;
}

}  // namespace

std::int64_t Indexing::Reach::blocks() const { return whole(end / step); }

std::optional<Indexing::Reach> Indexing::reach_by(Kind kind, int axis, const Launch& launch) const {
    std::optional<Reach> furthest;
    for (const IndexUse& use : uses_) {
        const double step = use.kind == kind ? use.excess.slope(block_index(axis)).at(launch) : 0;
        if (step <= 0) continue;
        const std::optional<double> outer = outer_step(use.excess, block_index(axis), launch);
        const Reach reach{step, outer.value_or(-use.excess.at(launch)), kind == Kind::guard && !outer};
        // A test against the start, such as i > 0, says nothing of the end.
        const bool tests_start = kind == Kind::guard && reach.end <= 1;
        if (reach.end > 0 && !tests_start && (!furthest || reach.blocks() > furthest->blocks())) furthest = reach;
    }
    return furthest;
}

std::optional<Indexing::Reach> Indexing::reach(int axis, const Launch& launch) const {
    for (const Kind kind : {Kind::guard, Kind::store, Kind::load})
        if (const std::optional<Reach> found = reach_by(kind, axis, launch)) return found;
    return std::nullopt;
}

std::vector<Dim3> Indexing::grids_for(const Launch& launch) const {
    std::vector<Dim3> grids;
    for (const Kind kind : {Kind::guard, Kind::store, Kind::load}) {
        Dim3 grid = launch.grid;
        for (int axis = 0; axis < 3; ++axis) {
            std::optional<Reach> found = reach(axis, launch);
            if (found && !found->guarded)
                if (const std::optional<Reach> other = reach_by(kind, axis, launch)) found = other;
            if (found) grid[axis] = found->blocks();
            if (!facts_.reads_block_index[axis] && !uses_.empty()) grid[axis] = 1;
        }
        add_once(grids, grid);
    }
    return grids;
}

Dim3 Indexing::same_reach(const Launch& launch, const Dim3& block) const {
    Dim3 grid = launch.grid;
    for (int axis = 0; axis < 3; ++axis) {
        const auto use = std::find_if(uses_.begin(), uses_.end(), [&](const IndexUse& each) {
            return each.excess.slope(block_index(axis)).at(launch) > 0;
        });
        const bool paired = facts_.reads_block_index[axis] && facts_.reads_block_size[axis];
        const Polynomial step =
            use != uses_.end() ? use->excess.slope(block_index(axis)) : Polynomial(1, paired ? block_size(axis) : 0);
        if (const double after = step.at({.grid = launch.grid, .block = block}); after > 0)
            grid[axis] = whole(static_cast<double>(grid[axis]) * step.at(launch) / after);
    }
    return grid;
}

std::vector<std::int64_t> Indexing::tile_extents(int axis) const {
    std::vector<std::int64_t> extents;
    for (const IndexUse& use : uses_) {
        if (use.kind == Kind::equality && use.excess.slope(block_size(axis)) == Polynomial(1))
            add_once(extents, whole(-use.excess.at({.block = {0, 0, 0}})));
        const bool tiled = use.kind != Kind::shared && use.excess.uses(block_indices);
        const std::optional<std::int64_t> tile = tiled ? fixed_extent(use.excess, axis) : std::nullopt;
        // A step that another thread index takes is a row of the data, not a tile.
        const std::optional<double> outer = outer_step(use.excess, thread_index(axis), {});
        const auto steps_by_block = [&](int other) { return outer == use.excess.slope(block_index(other)).at(); };
        if (!tile || !(steps_by_block(0) || steps_by_block(1) || steps_by_block(2))) continue;
        // The same store again further on is this thread's next element; the threads in between fill the gap.
        const double step = use.excess.slope(thread_index(axis)).at();
        std::int64_t extent = *tile;
        for (const IndexUse& other : uses_) {
            const Polynomial gap = other.excess + use.excess * -1;
            const double threads = gap.at() / step;
            if (other.kind == use.kind && !gap.uses(~0U) && threads >= 2 && threads == std::floor(threads) &&
                *tile % whole(threads) == 0)
                extent = std::min(extent, whole(threads));
        }
        if (extent < *tile && std::find(extents.begin(), extents.end(), extent) == extents.end())
            extents.insert(extents.begin(), extent);
        add_once(extents, *tile);
    }
    return extents;
}

std::optional<std::int64_t> Indexing::shared_extent(int axis) const {
    // The access nearest to an array's start tells its length; later ones, such as s[t + stride], are guarded.
    const auto use = std::find_if(uses_.begin(), uses_.end(), [&](const IndexUse& each) {
        return each.kind == Kind::shared && fixed_extent(each.excess, axis);
    });
    return use == uses_.end() ? std::nullopt : fixed_extent(use->excess, axis);
}

std::optional<std::int64_t> Indexing::guarded_extent(int axis) const {
    std::optional<std::int64_t> largest;
    for (const IndexUse& use : uses_)
        if (use.kind == Kind::guard && !use.excess.uses(block_indices))
            largest = std::max(largest, fixed_extent(use.excess, axis));
    return largest;
}

bool Indexing::loops_by(Variables sizes) const {
    return std::any_of(uses_.begin(), uses_.end(), [&](const IndexUse& use) {
        return use.kind == Kind::stride && use.excess.uses(sizes) && use.excess.at() > 0;
    });
}

std::optional<std::string> Indexing::flaw() const {
    for (const IndexUse& use : uses_)
        for (int axis = 0; axis < 3; ++axis) {
            const Polynomial step = use.excess.slope(block_index(axis));
            if (use.kind != Kind::store || step.uses(block_sizes) || step.at() == 0) continue;
            if (step.uses(grid_size(axis)))
                return fmt::format("the index multiplies blockIdx.{0} by gridDim.{0}, where blockDim.{0} belongs",
                                   axis_name(axis));
            if (step == use.excess.slope(thread_index(axis)))
                return fmt::format(
                    "the index adds blockIdx.{0} to threadIdx.{0} without multiplying it by blockDim.{0}",
                    axis_name(axis));
        }
    return std::nullopt;
}

}  // namespace runner
