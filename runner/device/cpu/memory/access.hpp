#pragma once

#include "device/cpu/execute/block.hpp"
#include "device/cpu/instructions/lanes.hpp"
#include "device/cpu/memory/access_mode.hpp"

namespace runner::cpu {

/// The object that an address is in or near.
struct Target {
    Space space = Space::global;  ///< Global, shared or local.
    Region* region = nullptr;     ///< Null for local memory.
    u64 start = 0;                ///< A generic address, or 0 if there is no such object.

    s64 offset_of(u64 address) const {
        return space == Space::global ? static_cast<s64>(address - start) : static_cast<s32>(address - start);
    }
};

inline Target target_of(const Block& block, Space space, u64 address) {
    const u64 window = window_of(address);
    if (space == Space::shared || (space == Space::generic && window == shared_window)) {
        if (small_window_of(address) >= block.shared.size()) return {Space::shared};
        auto* region = const_cast<Region*>(&block.shared[small_window_of(address)]);
        return {Space::shared, region, region->address};
    }
    if (space == Space::local || (space == Space::generic && window == local_window))
        return {Space::local, nullptr, window_middle(local_window) + small_window_middle(small_window_of(address))};
    Region* region = window == parameter_window ? &block.grid->parameters : block.grid->memory.find(address);
    return {Space::global, region, region != nullptr ? region->address : 0};
}

/// A warp's access to memory. Its lanes are taken one region at a time, and mostly there is only one.
struct Access {
    // The two arrays are left unset: this is made for every load and store.
    Access(const Op& op, Warp& warp, AccessKind kind, Space space, int bytes)
        : op(op), warp(warp), kind(kind), space(space), bytes(bytes) {}

    /// Takes the addresses from input 0 and the immediate.
    void read_addresses(Slot base, bool wide, s64 displacement) {
        if (wide)
            for (int lane = 0; lane < warp_size; ++lane)
                addresses[lane] = warp.registers.at<u64>(base)[lane] + displacement;
        else
            for (int lane = 0; lane < warp_size; ++lane)
                addresses[lane] = warp.registers.at<u32>(base)[lane] + displacement;
    }

    /// Aims at the region of the first of `lanes`, and returns those that this settles. Any of them that are not in
    /// `mask` afterwards were strays, and have been reported.
    Mask aim_at_first(Mask lanes) {
        const u64 first = addresses[std::countr_zero(lanes)];
        const Target target = target_of(warp.block, space, first);
        const u64 size = bytes, available = target.region != nullptr ? target.region->bytes : 0;
        if (available < size) return aim_lane_by_lane(target, lanes);

        // A GPU ignores the high half of an address in shared memory.
        const u64 kept = space == Space::shared ? all_lanes : ~u64{0};
        const u64 last = available - size, first_offset = (first - target.start) & kept;
        if (lanes == all_lanes)
            for (int lane = 0; lane < warp_size; ++lane) offsets[lane] = (addresses[lane] - target.start) & kept;
        else
            for (int lane = 0; lane < warp_size; ++lane)
                offsets[lane] = (lanes & lane_bit[lane]) != 0 ? (addresses[lane] - target.start) & kept : first_offset;
        // Bit 0 for a lane that is not next to the one before, and a higher one for a stray.
        u64 faults = 0;
        for (int lane = 0; lane < warp_size; ++lane) {
            const u64 offset = offsets[lane];
            faults |= (offset & (size - 1)) << 1 | ((offset | (last - offset)) & u64{1} << 63) |
                      u64{offset - lane * size != first_offset};
        }
        if (faults > 1) [[unlikely]]
            return aim_lane_by_lane(target, lanes);
        aim(target, lanes);
        contiguous = faults == 0;
        if (region->lazy) [[unlikely]]
            fill_lazy_pieces();
        return lanes;
    }

    void aim(const Target& target, Mask lanes) {
        found_in = target.space;
        region = target.region;
        start = target.start;
        host = region != nullptr ? region->host.data() : nullptr;
        mask = lanes;
        contiguous = false;
        watched = warp.block.checking && (region == nullptr || (region->shadow != nullptr && region->shadow->records));
    }

    std::byte* bytes_of(int lane) const {
        return reinterpret_cast<std::byte*>(reinterpret_cast<u64>(host) + offsets[lane]);
    }
    u64 generic_address(int lane) const {
        return region != nullptr ? start + offsets[lane]
                                 : window_middle(local_window) + static_cast<u32>(addresses[lane]);
    }

    const Op& op;
    Warp& warp;
    AccessKind kind;
    Space space;  ///< As the instruction has it.
    int bytes;    ///< For each lane.
    alignas(64) std::array<u64, warp_size> addresses;

    // Of the region that is aimed at.
    /// From `host`, which is null for local memory. A lane that is not in `mask` repeats one that is.
    alignas(64) std::array<u64, warp_size> offsets;
    Mask mask = 0;
    Space found_in = Space::global;
    bool contiguous = false;  ///< All 32 lanes, each after the one before.
    bool watched = false;     ///< By the checkers.
    Region* region = nullptr;
    u64 start = 0;
    std::byte* host = nullptr;

private:
    Mask aim_lane_by_lane(const Target& target, Mask lanes);
    Mask aim_at_stacks(Mask lanes);
    void fill_lazy_pieces() const;
};

/// Copies `bytes` for each of these lanes from `values` to memory.
void scatter(const Access& access, Mask lanes, const std::byte* values);

/// The general forms, for any size and any mixture of regions. `settled` is what aim_at_first() returned for `lanes`.
void load_each_region(Access& access, Mask lanes, Mask settled, std::byte* values, int element_bytes);
void store_each_region(Access& access, Mask lanes, Mask settled, const std::byte* values);

}  // namespace runner::cpu
