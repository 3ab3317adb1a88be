#pragma once

#include <optional>

#include "screen/request.hpp"

// A screen is a second kernel, made from the user's. It makes no result: it goes the same way through every block, and
// flags those that the CPU device should judge. docs/gpu-checks.md tells how.
namespace runner::screen {

/// What a screen's launch, and the judging of its flags, must allow for.
struct ScreenTraits {
    /// Every barrier of the block is a __syncthreads(). The screen keeps them all, and counts them.
    bool counts_barriers = true;
    /// It uses shared memory in ways that the screen's shadow does not follow, so the CPU device must judge a block.
    bool needs_replay = false;
    bool uses_shared_memory = false;  ///< The kernel's own. If not, the shadow takes its place.
    /// No block can stand for others in its use of shared memory: the data decides its addresses, or the block cannot
    /// be run again by itself.
    bool watches_every_block = false;
    /// It reads a counter or a flag in global memory, so that a block may act otherwise by itself.
    bool depends_on_other_blocks = false;
    bool polls_other_blocks = false;  ///< In a loop.
    bool polls = false;               ///< Anything, also an mbarrier.
    bool may_hang = false;            ///< It waits in any way but __syncthreads() and __syncwarp().
};

/// An entry of a screen's table. The request's buffers come first.
struct ScreenObject {
    std::string symbol;  ///< For a variable of the user's module.
    int granule = 16;    ///< The bytes that a cell stands for.
    bool has_cells = false;
    bool is_tallied = false;  ///< Its cells are single bytes.
    bool is_written = false;  ///< By the kernel.
    bool is_changed = false;  ///< By the screen too, so it must be put back.
};

/// The screen has one array in shared memory. It holds the kernel's own, each at its usual offset, and then a shadow.
struct SharedPlan {
    bool is_accessed = false;
    std::int64_t dynamic_offset = 0;
    std::int64_t static_cells = 0;
    std::optional<int> dynamic_granule;  ///< If it accesses dynamic shared memory.
};

struct Screen {
    static constexpr const char* entry = "screen";
    static constexpr const char* table = "screen_table";

    std::shared_ptr<const Program> program;
    ScreenTraits traits;
    std::vector<ScreenObject> objects;
    std::size_t most_objects = 0;  ///< That its table has room for.
    SharedPlan shared;
    bool loads_pointers = false;
};

/// Throws Refusal, or Error if it cannot be assembled.
Screen make_screen(const ScreenRequest& request);

}  // namespace runner::screen
