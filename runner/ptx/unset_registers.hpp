#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace runner::ptx {

/// What one step of a function does with its registers, and where it leads.
struct RegisterUse {
    std::vector<std::size_t> reads, writes;
    std::vector<std::size_t> targets;  ///< The steps that it may jump to.
    bool leaves = false;               ///< It jumps or returns.
    bool has_guard = false;
};

/// For each register, whether some path from the first step reads it before anything has written it. That is what
/// compilers make of a variable without an initial value. No thread need take that path, or use what it reads.
std::vector<bool> find_unset_registers(std::span<const RegisterUse> steps, std::size_t registers);

}  // namespace runner::ptx
