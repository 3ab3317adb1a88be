#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "launch/residency.hpp"

namespace runner {
namespace {

bool any(const ptx::KernelFacts::Axes& axes) { return axes[0] || axes[1] || axes[2]; }

void advise_on_axes(std::vector<Finding>& advice, const Launch& launch, const KernelOnTarget& on,
                    const LaunchLocations& locations) {
    const ptx::KernelFacts& facts = facts_of(on);
    const auto examine = [&](const Dim3& extents, const ptx::KernelFacts::Axes& read, const char* key,
                             const char* index, const char* noun, const Location& location) {
        for (int axis = 0; axis < 3; ++axis)
            if (extents[axis] > 1 && !read[axis])
                advice.push_back(
                    {.code = Code::unused_axis,
                     .message = fmt::format("{0}.{1} is {2}, but the kernel never reads {3}.{1}, so {2} {4}s do each "
                                            "piece of work",
                                            key, axis_name(axis), extents[axis], index, noun),
                     .location = location,
                     .help =
                         fmt::format("set {0}.{1} to 1, or use {2}.{1} in the index", key, axis_name(axis), index)});
    };
    // With no index at all, threads can still tell themselves apart by their lane or by a ticket from an atomic.
    ptx::KernelFacts::Axes threads = facts.reads_thread_index;
    if (facts.uses_warp_primitives && launch.block.x <= warp_size) threads[0] = true;
    if (any(facts.reads_thread_index) || !facts.uses_atomics)
        examine(launch.block, threads, "blockDim", "threadIdx", "thread", locations.block);
    if ((any(facts.reads_block_index) || !facts.uses_atomics) && !cluster_of(launch, on))
        examine(launch.grid, facts.reads_block_index, "gridDim", "blockIdx", "block", locations.grid);
}

/// A small problem cannot fill a GPU whatever the launch, so this speaks only where the launch leaves each thread far
/// more work than it need have, or does not make up one warp.
std::optional<Finding> advise_on_size(const Launch& launch, const KernelOnTarget& on, const Location& location,
                                      std::int64_t elements) {
    const Target& target = on.target;
    const std::int64_t blocks = size_of(launch.grid), threads = size_of({blocks, size_of(launch.block)});
    const std::int64_t sms = std::max(target.sm_count, 2), capacity = sms * target.max_threads_per_sm;
    const bool strides = any(facts_of(on).reads_grid_size);
    const bool mostly_idle = blocks <= sms / 2 || threads <= capacity / 32;
    const bool much_work = elements / threads >= (strides ? 16 : 1024) && elements >= 1 << 16;
    if (threads >= warp_size && !(mostly_idle && much_work)) return std::nullopt;

    Finding finding{.code = Code::underused_device, .location = location};
    finding.message = fmt::format("the launch has {} in {} for {}; ", counted(threads, "thread"),
                                  counted(blocks, "block"), counted(elements, "element"));
    finding.message +=
        target.sm_count > 0
            ? fmt::format("{} runs {} threads at once on {}", target.name, capacity, counted(target.sm_count, "SM"))
            : fmt::format("each SM of {} runs {} threads at once", target.name, target.max_threads_per_sm);
    if (elements <= warp_size)
        finding.help =
            "so little work cannot repay a launch and its copies; `runner bench --sweep` finds the size that does";
    else if (strides && !any(facts_of(on).reads_block_size))
        finding.help = "if the kernel loops by the grid's size, `gridDim: auto` fills the device";
    else if (strides)
        finding.help = "if the kernel loops by the grid's size, `blockDim: auto` with `gridDim: auto` fills the device";
    else
        finding.help = "spread the work over more threads and blocks, with an index from blockIdx and threadIdx";
    return finding;
}

std::optional<Finding> advise_on_warps(const Launch& launch, const KernelOnTarget& on, const Location& location) {
    const ptx::KernelFacts& facts = facts_of(on);
    const std::int64_t threads = size_of(launch.block);
    if (threads % warp_size == 0 || threads > on.target.max_threads_per_block || facts.required_threads)
        return std::nullopt;
    // More threads would only repeat the work of a kernel that cannot tell them apart.
    if (!any(facts.reads_thread_index)) return std::nullopt;

    Finding finding{.code = Code::partial_warp, .location = location};
    finding.message =
        fmt::format("a block of {} leaves {} of the 32 lanes idle in its {}warp", counted(threads, "thread"),
                    warp_size - threads % warp_size, threads > warp_size ? "last " : "");
    finding.help = fmt::format("use a multiple of 32, such as {}, if the kernel allows for spare threads",
                               threads < warp_size / 2 ? 128 : round_up(threads, warp_size));
    return finding;
}

}  // namespace

std::vector<Finding> advise(const Launch& launch, const KernelOnTarget& on, const LaunchLocations& locations,
                            std::int64_t elements) {
    std::vector<Finding> advice;
    const std::int64_t threads = size_of(launch.block), blocks = size_of(launch.grid);
    if (!on.kernel || threads == 0 || blocks == 0) return advice;
    advise_on_axes(advice, launch, on, locations);

    const bool serial_by_design =
        threads == 1 && blocks == 1 && elements < (any(facts_of(on).reads_thread_index) ? 2 : 1024);
    if (serial_by_design) return advice;
    if (std::optional<Finding> finding = advise_on_size(launch, on, locations.grid, elements))
        advice.push_back(std::move(*finding));
    if (std::optional<Finding> finding = advise_on_warps(launch, on, locations.block))
        advice.push_back(std::move(*finding));
    return advice;
}

}  // namespace runner
