#pragma once

#include "device/cpu/code/access_mode.hpp"
#include "device/cpu/code/lanes.hpp"
#include "device/cpu/execute/block.hpp"

namespace runner::cpu {

using check::AccessKind;

/// The object that an address is in or near.
struct AccessTarget {
    Space space = Space::global;  ///< Global, shared or local.
    Region* region = nullptr;     ///< Null for local memory.
    u64 start = 0;                ///< A generic address, or 0 if there is no such object.
    int owner = check::own_block;

    s64 offset_of(u64 address) const {
        return space == Space::global ? static_cast<s64>(address - start) : static_cast<s32>(address - start);
    }
};

/// For a shared address beyond the block's own windows.
AccessTarget target_in_cluster(Block& block, Space space, u64 address);

inline AccessTarget target_of(Block& block, Space space, u64 address) {
    const u64 window = window_of(address);
    if (is_shared(space) || (space == Space::generic && window == shared_window)) {
        if (small_window_of(address) >= block.shared.size()) return target_in_cluster(block, space, address);
        Region& array = block.shared[small_window_of(address)];
        return {Space::shared, &array, array.address};
    }
    if (space == Space::local || (space == Space::generic && window == local_window))
        return {Space::local, nullptr, window_middle(local_window) + local_window_middle(local_window_of(address))};
    Region* region = block.grid->region_at(address);
    return {Space::global, region, region != nullptr ? region->address : 0};
}

/// A warp's access to memory. Its lanes are taken one region at a time, and mostly there is only one.
struct WarpAccess {
    // The arrays are left unset: this is made for every load and store.
    WarpAccess(const Op& op, Warp& warp, AccessKind kind, Space named_space, int bytes)
        : op(op), warp(warp), named_space(named_space) {
        event.site = op.detail;
        event.warp = warp.index;
        event.kind = kind;
        event.bytes = bytes;
    }

    /// Sets `addresses` to a register plus a constant.
    void read_addresses(Slot base, bool wide, s64 displacement) {
        const Registers registers = warp.registers;
        if (wide)
            for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = registers.at<u64>(base)[lane] + displacement;
        else
            for (int lane = 0; lane < warp_size; ++lane) addresses[lane] = registers.at<u32>(base)[lane] + displacement;
    }

    /// Aims at the region of the first of `lanes`, and returns those that this settles. Any of them that are not in
    /// `event.mask` afterwards were strays, and have been reported.
    Mask aim_at_first(Mask lanes) {
        // Read first: in a handler it is a constant, but the compiler forgets that in target_of().
        const u64 size = event.bytes;
        const u64 first = addresses[first_lane(lanes)];
        const AccessTarget target = target_of(warp.block, named_space, first);
        const u64 available = target.region != nullptr ? target.region->bytes : 0;
        if (available < size) return aim_lane_by_lane(target, lanes);

        // A GPU ignores the high half of an address in shared memory.
        const u64 kept = is_shared(named_space) ? all_lanes : ~u64{0};
        const u64 last = available - size, first_offset = (first - target.start) & kept;
        std::array<u64, warp_size>& offsets = event.offsets;
        const bool is_contiguous = lanes == all_lanes && is_stretch(size);
        u64 differing = 0;
        if (is_contiguous) {
            for (int lane = 0; lane < warp_size; ++lane) offsets[lane] = first_offset + lane * size;
            differing = (last - (first_offset + (warp_size - 1) * size)) | (sign_bit - size);
        } else {
            if (lanes == all_lanes)
                for (int lane = 0; lane < warp_size; ++lane) offsets[lane] = (addresses[lane] - target.start) & kept;
            else
                for (int lane = 0; lane < warp_size; ++lane)
                    offsets[lane] =
                        (lanes & lane_bit[lane]) != 0 ? (addresses[lane] - target.start) & kept : first_offset;
            for (const u64 offset : offsets) differing |= (offset ^ first_offset) | ((last - offset) & sign_bit);
        }
        // The sign bit says that a lane is outside, so that one reduction tells all.
        const u64 misaligned = (is_contiguous ? first_offset : first_offset | differing) & (size - 1);
        if ((((first_offset | differing) & sign_bit) | misaligned) != 0) [[unlikely]]
            return aim_lane_by_lane(target, lanes);
        aim(target, lanes);
        event.contiguous = is_contiguous;
        differing_bits = differing;
        if (region->lazy) [[unlikely]]
            fill_lazy_pieces();
        return lanes;
    }

    /// Where a lane's bytes are on the host.
    std::byte* bytes_of(int lane) const {
        return reinterpret_cast<std::byte*>(reinterpret_cast<u64>(event.contents) + event.offsets[lane]);
    }
    u64 generic_address(int lane) const {
        if (region == nullptr) return window_middle(local_window) + (addresses[lane] & local_address_mask);
        return region->address + event.offsets[lane];
    }
    /// For local memory: where a lane's bytes are among those of its Stack.
    u32 place_in_stack(int lane) const { return bytes_of(lane) - warp.stacks[lane].bytes.data(); }
    /// Whether an observer wants to see a plain read of the region.
    bool read_is_observed() const { return checked && region != nullptr && region->observes_reads; }

    const Op& op;
    Warp& warp;
    Space named_space;  ///< As the instruction has it, so perhaps generic.
    /// For an instruction that moves its values by itself: what is undefined in them. Otherwise null.
    UndefinedBytes* loaded_shadow = nullptr;
    const UndefinedBytes* stored_shadow = nullptr;

    // Of the region that is aimed at.
    bool checked = false;          ///< Undefined values are followed in it. Unless it is local, it is also observed.
    Region* region = nullptr;      ///< Null for local memory, where `event.offsets` are addresses on the host.
    u64 differing_bits = ~u64{0};  ///< Those in which the lanes' offsets may differ.
    check::AccessEvent event;

    alignas(64) std::array<u64, warp_size> addresses;

private:
    static constexpr u64 sign_bit = u64{1} << 63;

    /// Whether each lane's address is right after that of the lane before.
    bool is_stretch(u64 size) const {
        const u64 first = addresses[0];
        if (addresses[warp_size - 1] != first + (warp_size - 1) * size) return false;
        u64 gaps = 0;
        for (int lane = 0; lane < warp_size; ++lane) gaps |= addresses[lane] ^ (first + lane * size);
        return gaps == 0;
    }

    void aim(const AccessTarget& target, Mask lanes) {
        event.object = region = target.region;
        event.space = target.space;
        event.owner = target.owner;
        event.contents = region != nullptr ? region->host.data() : nullptr;
        event.mask = event.part = lanes;
        event.contiguous = false;
        differing_bits = ~u64{0};
        checked = warp.block.checking && (region == nullptr || region->watched);
    }

    Mask aim_lane_by_lane(const AccessTarget& target, Mask lanes);
    Mask aim_at_stacks(Mask lanes);
    void fill_lazy_pieces() const;
};

}  // namespace runner::cpu
