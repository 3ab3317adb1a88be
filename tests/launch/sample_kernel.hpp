#pragma once

#include "launch/validate.hpp"

namespace runner::test {

/// One that reads the usual index on its first `axes` axes.
inline Kernel kernel_with(int registers, std::int64_t static_shared = 0, int axes = 1) {
    Kernel kernel{.registers = registers};
    ptx::KernelFacts& facts = kernel.facts;
    facts.static_shared_bytes = static_shared;
    facts.parameter_bytes = 28;
    for (int axis = 0; axis < axes; ++axis)
        facts.reads_thread_index[axis] = facts.reads_block_index[axis] = facts.reads_block_size[axis] = true;
    return kernel;
}

/// Their codes, each followed by a space.
inline std::string codes_of(const std::vector<Finding>& findings) {
    std::string codes;
    for (const Finding& finding : findings) codes.append(name_of(finding.code)).append(" ");
    return codes;
}

}  // namespace runner::test
