#pragma once

#include <atomic>

#include "check/events.hpp"
#include "device/cpu/code/executable.hpp"
#include "device/cpu/execute/held_signals.hpp"
#include "device/cpu/memory/address_space.hpp"
#include "device/cpu/memory/parameters.hpp"
#include "device/device.hpp"

namespace runner::cpu {

/// What the blocks of one launch share.
struct Grid {
    const Executable& code;
    const Launch& launch;
    AddressSpace& memory;
    Heap& heap;
    const u64 blocks = launch.grid.volume();
    const u32 threads = launch.block.volume();             ///< In a block.
    const Dim3 cluster = launch.cluster.value_or(Dim3{});  ///< In blocks.
    const u32 cluster_blocks = cluster.volume();
    Parameters parameters;
    u64 workspace = 0;  ///< For cooperative groups to synchronise the grid in.

    bool checking = false;                    ///< Undefined values are followed, and masks and barriers are checked.
    std::vector<check::Observer*> observers;  ///< Empty unless `checking`.
    bool observes_every_read = false, observes_instructions = false;

    WarpOrder order = WarpOrder::rising;
    HeldSignals held_signals;
    bool sampling = false;
    bool follows_sample = false;  ///< An earlier step of this run was a sample, and left work undone.
    bool covered = false;         ///< A sample has run every block until it ended or failed.

    bool parallel = false;  ///< Set before a second host thread starts.
    s64 polling_lanes = 0;  ///< Until then: the lanes of the accesses that have polled global memory.
    std::atomic<bool> stopped = false;
    std::atomic<bool> saw_global_race = false;
    std::atomic<bool> met_undefined_value = false;
    bool can_start_again = false;  ///< On one thread, if a race makes the result depend on their timing.
    bool any_speculative = false;  ///< A sample runs on one host thread.

    /// The grid's size in clusters.
    Dim3 clusters() const { return {launch.grid.x / cluster.x, launch.grid.y / cluster.y, launch.grid.z / cluster.z}; }

    /// The allocation or the parameter that a generic address is in or near, if any.
    Region* region_at(u64 address) const {
        return window_of(address) == parameter_window ? parameters.find(address) : memory.find(address);
    }

    /// Has the accesses to a region checked and observed.
    void watch(Region& region, check::AccessReach reach) const {
        region.reach = reach;
        region.watched = true;
        region.observes_reads = reach.written || observes_every_read;
    }
};

}  // namespace runner::cpu
