#include "launch/residency.hpp"

#include <cuda_occupancy.h>

#include <algorithm>

namespace runner {
namespace {

/// Far past every limit, and far from overflowing an int.
constexpr std::int64_t too_many = 1 << 20;

struct Demand {
    int threads = 0, registers = 0, shared_bytes = 0, barriers = 0;
};

/// NVIDIA's own calculator. It knows capability 3.0 up to the toolkit's newest.
std::optional<Residency> from_toolkit(const Demand& demand, const Target& target) {
    cudaOccDeviceProp device;
    device.computeMajor = target.architecture / 10;
    device.computeMinor = target.architecture % 10;
    device.maxThreadsPerBlock = target.max_threads_per_block;
    device.maxThreadsPerMultiprocessor = target.max_threads_per_sm;
    device.regsPerBlock = target.registers_per_block;
    device.regsPerMultiprocessor = target.registers_per_sm;
    device.warpSize = warp_size;
    device.sharedMemPerBlock = target.shared_per_block;
    device.sharedMemPerMultiprocessor = target.shared_per_sm;
    device.numSms = 1;
    device.sharedMemPerBlockOptin = target.shared_per_block_optin;
    device.reservedSharedMemPerBlock = target.reserved_shared_per_block;

    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = target.max_threads_per_block;
    function.numRegs = demand.registers;
    function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    function.maxDynamicSharedSizeBytes = demand.shared_bytes;
    function.numBlockBarriers = demand.barriers;

    const cudaOccDeviceState state;
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, demand.threads,
                                                demand.shared_bytes) != CUDA_OCC_SUCCESS)
        return std::nullopt;
    return Residency{.by_threads = result.blockLimitWarps,
                     .by_blocks = result.blockLimitBlocks,
                     .by_registers = result.blockLimitRegs,
                     .by_shared = result.blockLimitSharedMem,
                     .by_barriers = target.architecture >= 90 ? result.blockLimitBarriers : Residency::unlimited};
}

int blocks_by_registers(std::int64_t warps, int registers, const Target& target) {
    const std::int64_t granted_warps = round_up(warps, target.warp_granularity);
    if (target.registers_by_block)
        return target.registers_per_sm / round_up(granted_warps * warp_size * registers, target.register_unit);
    const std::int64_t for_warp = round_up(warp_size * registers, target.register_unit);
    if (granted_warps * for_warp > target.registers_per_block) return 0;
    return target.registers_per_sm / for_warp / target.warp_granularity * target.warp_granularity / warps;
}

Residency from_table(const Demand& demand, const Target& target) {
    const std::int64_t warps = ceil_div(demand.threads, warp_size);
    const std::int64_t shared = round_up(demand.shared_bytes + target.reserved_shared_per_block, target.shared_unit);
    Residency room{.by_blocks = target.max_blocks_per_sm};
    if (demand.threads <= target.max_threads_per_block) room.by_threads = target.max_threads_per_sm / warp_size / warps;
    if (demand.registers > 0) room.by_registers = blocks_by_registers(warps, demand.registers, target);
    if (shared > 0)
        room.by_shared = demand.shared_bytes > target.shared_per_block_optin ? 0 : target.shared_per_sm / shared;
    return room;
}

}  // namespace

int Residency::blocks() const { return std::min({by_threads, by_blocks, by_registers, by_shared, by_barriers}); }

std::int64_t size_of(const Dim3& extents) {
    return std::min({extents.x, extents.y, extents.z}) > 0 ? extents.volume() : 0;
}

const ptx::KernelFacts& facts_of(const KernelOnTarget& on) {
    static const ptx::KernelFacts none;
    return on.kernel ? on.kernel->facts : none;
}

std::int64_t fixed_shared_bytes(const KernelOnTarget& on) {
    return facts_of(on).static_shared_bytes + (on.target.architecture < 20 ? facts_of(on).parameter_bytes : 0);
}

Residency residency_of(const Dim3& block, std::int64_t dynamic_shared, const KernelOnTarget& on) {
    const auto bounded = [](std::int64_t size) {
        return static_cast<int>(size < 0 || size > too_many ? too_many : size);
    };
    const Demand demand{
        .threads = static_cast<int>(std::clamp<std::int64_t>(size_of(block), 1, too_many / 16)),
        .registers = std::min(on.kernel ? on.kernel->registers.value_or(0) : 0, on.target.registers_per_thread),
        .shared_bytes = bounded(fixed_shared_bytes(on)) + bounded(dynamic_shared),
        .barriers = facts_of(on).barriers};
    const std::optional<Residency> calculated = from_toolkit(demand, on.target);
    Residency room = calculated ? *calculated : from_table(demand, on.target);
    if (size_of(block) == 0) room.by_threads = 0;
    if (on.registers_estimated) std::swap(room.by_registers, room.by_estimated_registers);
    return room;
}

int largest_block_by_registers(const KernelOnTarget& on) {
    int threads = on.target.max_threads_per_block;
    while (threads > 0 && residency_of({threads}, 0, on).by_registers == 0) threads -= warp_size;
    return threads;
}

int largest_block(const KernelOnTarget& on) {
    std::int64_t threads = largest_block_by_registers(on);
    for (const std::optional<Dim3>& bound : {facts_of(on).max_threads, facts_of(on).required_threads})
        if (bound) threads = std::min(threads, bound->volume());
    return static_cast<int>(threads);
}

std::optional<Dim3> cluster_of(const Launch& launch, const KernelOnTarget& on) {
    return launch.cluster ? launch.cluster : facts_of(on).required_cluster;
}

}  // namespace runner
