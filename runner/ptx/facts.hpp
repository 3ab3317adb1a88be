#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "ptx/module.hpp"

namespace runner::ptx {

/// An instruction that older GPUs lack.
struct NewerInstruction {
    int architecture = 0;  ///< The first that has it.
    std::string name;
    Location location;
};

/// What a kernel's PTX, with the functions that it calls, says about how it can be launched.
struct KernelFacts {
    using Axes = std::array<bool, 3>;

    Axes reads_thread_index{}, reads_block_index{}, reads_block_size{}, reads_grid_size{};
    std::int64_t static_shared_bytes = 0;
    std::int64_t parameter_bytes = 0;
    bool uses_dynamic_shared = false;
    int barriers = 0;                   ///< Named barriers in use.
    bool uses_warp_primitives = false;  ///< shfl, vote, match, redux or matrix instructions.
    bool uses_atomics = false;
    /// It uses what an atomic returns, has one whose first or last caller wins, or acquires through a flag.
    bool sees_order_of_atomics = false;
    bool prints = false;                   ///< Calls vprintf or __assertfail.
    bool has_unbounded_stack = false;      ///< It may recurse, or it uses alloca.
    bool syncs_grid = false;               ///< Needs a cooperative launch.
    std::optional<Location> first_double;  ///< The user's own double arithmetic, not that inside sinf.
    std::optional<Dim3> max_threads, required_threads, required_cluster;
    std::optional<int> max_cluster_blocks;
    bool explicit_cluster = false;
    bool grid_counts_clusters = false;      ///< By __block_size__.
    bool is_architecture_specific = false;  ///< As for sm_90a, whose static shared memory may exceed 48 KiB.
    /// Of those that came up to 7.5. NVRTC itself tells of later ones, since every release compiles for 7.5.
    std::optional<NewerInstruction> newest_instruction;
    std::vector<std::string> global_variables;  ///< All that the user's source defines, whichever kernel uses them.
};

KernelFacts facts_of(const Module& module, const Function& kernel);

/// Where ptxas puts the shared variables that a kernel can reach, in bytes from the start of the first.
struct SharedLayout {
    std::map<const Variable*, std::int64_t> offsets;  ///< Of the static ones.
    std::int64_t static_bytes = 0;
    std::optional<std::int64_t> dynamic_offset;  ///< None if it has no extern array.
};

SharedLayout shared_layout_of(const Module& module, const Function& kernel);

/// The innermost position that is in the user's own files, not in the toolkit's headers or the runner's. Empty if
/// there is none, as in a library's function that was not inlined.
Location user_location(const Module& module, const Instruction& instruction);

}  // namespace runner::ptx
