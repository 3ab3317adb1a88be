#pragma once

#include <atomic>
#include <optional>

#include "device/cpu/check/releases.hpp"
#include "device/cpu/decode/executable.hpp"
#include "device/cpu/memory/address_space.hpp"

namespace runner::cpu {

inline Dim3 position_in(const Dim3& size, u64 index) {
    const auto flat = static_cast<s64>(index);
    return {flat % size.x, flat / size.x % size.y, flat / size.x / size.y};
}

/// What the blocks of one launch share.
struct Grid {
    const Executable& code;
    const Launch& launch;
    AddressSpace& memory;
    Heap& heap;
    const u64 blocks = launch.grid.volume();
    const u32 threads = launch.block.volume();  ///< In a block.
    Region parameters;
    u64 workspace = 0;  ///< For cooperative groups to synchronise the grid in.

    bool checking = false;
    RecordLayout layout;
    std::unique_ptr<Releases> releases;  ///< If the kernel has a fence.

    bool sampling = false;
    bool follows_sample = false;  ///< An earlier step of this run was a sample, and left work undone.
    std::vector<u64> sampled;     ///< The blocks that a sample has started.

    bool covered = false;  ///< Every block ran until it ended or failed.

    bool parallel = false;  ///< Set before a second host thread starts.
    std::atomic<bool> stopped = false;
    std::atomic<bool> saw_global_race = false;
    bool can_start_again = false;  ///< On one thread, if a race makes the result depend on their timing.
    bool any_speculative = false;  ///< A sample runs on one host thread.

    /// The index of the block that was started as this one in turn.
    u64 block_started(u64 ordinal) const { return sampling ? sampled[ordinal] : ordinal; }
};

}  // namespace runner::cpu
