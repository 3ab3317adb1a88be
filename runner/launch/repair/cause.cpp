#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/text.hpp"
#include "launch/repair/candidates.hpp"
#include "launch/residency.hpp"

namespace runner {
namespace {

std::string short_grid(const Failure& failure) {
    const Launch& launch = failure.launch;
    std::vector<std::string> axes;
    Dim3 needed = launch.grid;
    bool by_one = true;
    for (int axis = 0; axis < 3; ++axis) {
        const std::optional<Indexing::Reach> reach = failure.indexing.reach(axis, launch);
        if (!reach || failure.indexing.loops_by(grid_size(axis))) continue;
        needed[axis] = reach->blocks();
        if (needed[axis] <= launch.grid[axis]) continue;
        by_one = by_one && needed[axis] == launch.grid[axis] + 1;
        axes.push_back(fmt::format("gridDim.{} is {}, ", axis_name(axis), launch.grid[axis]) +
                       (reach->guarded ? fmt::format("which reaches {:.0f} of {:.0f}",
                                                     reach->step * static_cast<double>(launch.grid[axis]), reach->end)
                                       : fmt::format("and the data needs {}", needed[axis])));
    }
    if (axes.empty()) return "";
    const bool swapped = needed == Dim3{launch.grid.y, launch.grid.x, launch.grid.z};
    return (swapped  ? "the grid's x and y are swapped: "
            : by_one ? "the grid was rounded down: "
                     : "the grid is too small: ") +
           join(axes, "; ");
}

std::string wrong_block(const Failure& failure, bool mended) {
    const Dim3& block = failure.launch.block;
    const ptx::KernelFacts& facts = facts_of(failure.on.front());
    for (int axis = 0; axis < 3; ++axis) {
        if (mended ? failure.indexing.loops_by(block_size(axis)) : facts.reads_block_size[axis]) continue;
        const std::vector<std::int64_t> tiles = failure.indexing.tile_extents(axis);
        const std::optional<std::int64_t> wanted = failure.indexing.guarded_extent(axis);
        if (mended && !tiles.empty() && tiles.front() != block[axis] && tiles.front() != wanted)
            return fmt::format("the kernel is written for a blockDim.{} of {}, not {}", axis_name(axis), tiles.front(),
                               block[axis]);
        if (wanted > block[axis] && (mended || !facts.reads_block_index[axis]))
            return fmt::format("the kernel needs a thread in the block for each of {} elements, and blockDim.{} is {}",
                               *wanted, axis_name(axis), block[axis]);
    }
    if (facts.uses_warp_primitives && block.volume() % warp_size != 0)
        return fmt::format("the kernel exchanges values across whole warps, and the block has {}",
                           counted(block.volume(), "thread"));
    if (mended && facts.barriers > 0 && !std::has_single_bit(static_cast<std::uint64_t>(block.volume())))
        return fmt::format("halving {} threads again and again drops some; that needs a power of two", block.volume());
    return "";
}

std::string by_pattern(const Finding& finding) {
    const Coverage& coverage = *finding.coverage;
    const bool unwritten = finding.code == Code::unwritten_output;
    std::int64_t elements = 1;
    for (const std::int64_t extent : coverage.shape) elements *= extent;
    if (finding.count == elements)
        return unwritten ? "no thread stores to this buffer; check the guard, the sizes passed and the arguments' order"
                         : "every element is wrong, so look at the arithmetic or at `expect`, not at the launch";
    for (std::size_t axis = 0; axis < coverage.bounds.size() && axis < coverage.shape.size(); ++axis) {
        const Coverage::Range& range = coverage.bounds[axis];
        if (range.first == range.last && coverage.shape[axis] > 2 &&
            (range.first == 0 || range.last == coverage.shape[axis] - 1))
            return fmt::format("only the {} index of axis {} is affected, as when a guard or a loop is off by one",
                               range.first == 0 ? "first" : "last", axis);
    }
    if (!coverage.ranges.empty() && coverage.ranges.front().first == elements - finding.count)
        return "only the tail is affected: the kernel's guard or loop stops early, or mishandles the last, partial "
               "piece";
    if (!unwritten) return "";
    const std::vector<Coverage::Range>& runs = coverage.ranges;
    if (runs.size() > 2 && runs[2].first - runs[1].first == runs[1].first - runs[0].first)
        return fmt::format("the gaps repeat every {} elements, so the index steps further than the threads fill",
                           runs[1].first - runs[0].first);
    return "the kernel's index or guard skips them; if it should, say so with `where`";
}

}  // namespace

std::string likely_cause(const Failure& failure, const Finding& finding, const std::optional<Fix>& fix) {
    const bool mended = fix && fix->verified;
    const bool block_mended = mended && (fix->launch.block != failure.launch.block || !fix->set.empty());
    if (const std::optional<std::string> flaw = failure.indexing.flaw()) return *flaw;
    if (failure.has(Code::unused_axis)) return "threads on the unused axis repeat work in place of doing more of it";
    for (const std::string& cause : {mended && !block_mended ? "" : wrong_block(failure, mended), short_grid(failure)})
        if (!cause.empty()) return cause;

    for (const Code code : {Code::race, Code::out_of_bounds, Code::uninitialized_read})
        if (failure.has(code))
            return fmt::format("the {} that is reported too", code == Code::race ? "race"
                                                              : code == Code::out_of_bounds
                                                                  ? "stray access"
                                                                  : "read of uninitialised memory");
    return mended ? "the launch, since the kernel passes with another" : by_pattern(finding);
}

}  // namespace runner
