#pragma once

#include <optional>

#include "device/cpu/code/op.hpp"

// Every object lies in the middle of a window of its own, far larger than itself. The high bits of an address then
// name the object that was meant, even when the index is wildly wrong.
namespace runner::cpu {

constexpr int window_bits = 40;

/// The windows of the generic address space.
enum Window : u64 { shared_window = 1, local_window, parameter_window, function_window, first_allocation_window };

constexpr u64 window_of(u64 address) { return address >> window_bits; }
constexpr u64 window_middle(u64 window) { return (2 * window + 1) << (window_bits - 1); }

constexpr bool is_shared(Space space) { return space == Space::shared || space == Space::cluster_shared; }
/// The space of the objects that an instruction reaches when it names this one.
constexpr Space space_of_objects(Space named) { return is_shared(named) ? Space::shared : named; }

/// What makes an address in this space generic. Global, constant and parameter addresses already are.
constexpr u64 generic_base(Space space) {
    if (is_shared(space)) return window_middle(shared_window);
    if (space == Space::local) return window_middle(local_window);
    return 0;
}

constexpr u64 function_address(std::size_t index) { return window_middle(function_window) + index; }

/// Shared and local addresses have 32 bits, as on a GPU, and smaller windows.
constexpr int small_window_bits = 22;
constexpr u32 small_window_count = (1U << (32 - small_window_bits)) - 1;

/// Counts from 0, but leaves out the window around address 0.
constexpr u32 small_window_of(u64 address) { return (static_cast<u32>(address) >> small_window_bits) - 1; }
constexpr u32 small_window_middle(u32 window) { return (2 * window + 3) << (small_window_bits - 1); }

/// Each object in a thread's frames has a small window. Only a deep recursion takes them beyond 32 bits.
constexpr u64 local_address_mask = window_middle(0) - 1;
constexpr u64 local_window_count = local_address_mask >> small_window_bits;
constexpr u64 local_window_of(u64 address) { return ((address & local_address_mask) >> small_window_bits) - 1; }
constexpr u64 local_window_middle(u64 window) { return (2 * window + 3) << (small_window_bits - 1); }

/// Each of a kernel's parameters has a small window too. `offset` counts from the start of the first.
constexpr u64 parameter_address(u64 index, u64 offset) {
    return window_middle(parameter_window) + local_window_middle(index) + offset;
}
constexpr u64 parameter_index_of(u64 address) { return local_window_of(address); }

/// The low bits of a shared address are those that it has on an H100. Swizzles depend on them, and a matrix descriptor
/// holds no others.
constexpr u32 shared_offset_mask = (1U << 18) - 1;

/// The shared windows before those of the static arrays.
enum SharedWindow : u32 { dynamic_shared_window, reserved_shared_window, first_static_shared_window };

/// After a block's own shared windows come as many again for each rank of its cluster. mapa gives such addresses.
struct ClusterWindows {
    u32 per_block = 0;

    /// The rank that an address names, or nothing if it is one of the block's own.
    std::optional<u32> rank_of(u64 address) const {
        const u32 set = small_window_of(address) / per_block;
        return set == 0 ? std::nullopt : std::optional(set - 1);
    }
    /// The same byte of the block's own memory.
    u64 in_own_block(u64 address) const { return address - distance_to(small_window_of(address) / per_block); }
    u64 in_rank(u64 own_address, u32 rank) const { return own_address + distance_to(rank + 1); }
    /// The rank after the last stands for all that the cluster does not have.
    bool has_room_for(u32 blocks) const { return (blocks + 2) * per_block <= small_window_count; }

private:
    u64 distance_to(u32 set) const { return u64{set} * per_block << small_window_bits; }
};

}  // namespace runner::cpu
