#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "launch/residency.hpp"

namespace runner {
namespace {

double share_of_warps(std::int64_t blocks, std::int64_t threads, const Target& target) {
    return static_cast<double>(blocks * ceil_div(threads, warp_size) * warp_size) / target.max_threads_per_sm;
}

std::string describe_threads(std::int64_t threads, const Target& target) {
    if (threads > target.max_threads_per_block)
        return fmt::format("{} in a block, which may have {}", threads, target.max_threads_per_block);
    return fmt::format("{} of the SM's {}", round_up(threads, warp_size), target.max_threads_per_sm);
}

std::string describe_shared(const Launch& launch, const KernelOnTarget& on) {
    const std::int64_t declared = facts_of(on).static_shared_bytes;
    std::vector<std::string> parts;
    const auto add = [&](std::int64_t bytes, const char* kind) {
        if (bytes != 0) parts.push_back(format_bytes(bytes) + " " + kind);
    };
    add(declared, "static");
    add(launch.shared_bytes, "dynamic");
    add(fixed_shared_bytes(on) - declared, "of parameters");
    add(on.target.reserved_shared_per_block, "reserved");
    return fmt::format("{}, of the SM's {}", join(parts, " + "), format_bytes(on.target.shared_per_sm));
}

/// In the order that settles a tie. A resource that the kernel does not use is left out.
std::vector<Occupancy::Limit> limits_of(const Launch& launch, const KernelOnTarget& on, const Residency& room) {
    std::vector<Occupancy::Limit> limits{
        {"threads", room.by_threads, describe_threads(size_of(launch.block), on.target)},
        {"blocks", room.by_blocks, fmt::format("1 of the SM's {}", room.by_blocks)}};
    if (const int blocks = std::min(room.by_registers, room.by_estimated_registers); blocks != Residency::unlimited)
        limits.push_back(
            {"registers", blocks,
             fmt::format("{} for each thread, of the SM's {}", *on.kernel->registers, on.target.registers_per_sm)});
    if (facts_of(on).static_shared_bytes != 0 || launch.shared_bytes != 0)
        limits.push_back({"shared", room.by_shared, describe_shared(launch, on)});
    if (room.by_barriers < room.by_blocks)
        limits.push_back({"barriers", room.by_barriers, counted(facts_of(on).barriers, "named barrier")});
    return limits;
}

}  // namespace

Occupancy occupancy_of(const Launch& launch, const KernelOnTarget& on) {
    const std::int64_t threads = size_of(launch.block), blocks = size_of(launch.grid);
    const Residency room = residency_of(launch.block, launch.shared_bytes, on);
    Occupancy occupancy;
    occupancy.blocks_per_sm = room.blocks();
    occupancy.limits = limits_of(launch, on, room);
    for (const Occupancy::Limit& limit : occupancy.limits) {
        const bool binds = limit.blocks == room.blocks() && !(on.registers_estimated && limit.resource == "registers");
        if (binds && occupancy.limited_by.empty()) occupancy.limited_by = limit.resource;
    }
    occupancy.occupancy = share_of_warps(room.blocks(), threads, on.target);
    occupancy.warps_per_block = ceil_div(threads, warp_size);
    occupancy.idle_lanes = static_cast<int>((warp_size - threads % warp_size) % warp_size);
    occupancy.sm_count = on.target.sm_count;
    if (const std::int64_t wave = std::int64_t{room.blocks()} * on.target.sm_count; wave > 0) {
        occupancy.waves = static_cast<double>(blocks) / static_cast<double>(wave);
        occupancy.tail_blocks = blocks % wave;
        occupancy.resident_threads = std::min(blocks, wave) * threads;
    }
    occupancy.largest_block = largest_block(on);
    occupancy.registers = on.kernel ? on.kernel->registers.value_or(0) : 0;
    occupancy.registers_estimated = on.registers_estimated;
    if (__builtin_add_overflow(facts_of(on).static_shared_bytes, launch.shared_bytes, &occupancy.shared_bytes))
        occupancy.shared_bytes = launch.shared_bytes;
    for (int size = warp_size; size <= on.target.max_threads_per_block; size += warp_size) {
        const int fit = size <= occupancy.largest_block ? residency_of({size}, launch.shared_bytes, on).blocks() : 0;
        occupancy.curve.push_back({size, share_of_warps(fit, size, on.target)});
    }
    return occupancy;
}

}  // namespace runner
