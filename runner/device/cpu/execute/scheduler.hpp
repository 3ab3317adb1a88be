#pragma once

#include "device/cpu/execute/block.hpp"
#include "device/device.hpp"

namespace runner::cpu {

/// Blocks that are not in use. They are kept from launch to launch, which makes a small launch cheap.
using BlockPool = std::vector<std::unique_ptr<Block>>;

/// Runs a launch's blocks on up to `host_threads` threads, this one included. It leaves Outcome::findings to the log.
Outcome run_blocks(Grid& grid, const Supervision& supervision, int host_threads, BlockPool& pool, FindingLog& log);

}  // namespace runner::cpu
