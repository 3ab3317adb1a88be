#pragma once

#include <string>
#include <vector>

#include "job/data/workspace.hpp"

namespace runner {

/// Says where the first wrong element of each `mismatch` came from. The finding gets notes: the thread and the line
/// that last wrote it, whole rows or columns that are wrong, rounding or a lost store that explains it, and inputs that
/// its reference read and the kernel did not. A NaN or an infinity behind it adds a `float-exception`. If the plan
/// cannot be replayed on the CPU device, or not within a few seconds, a remark says so. `workspace` must be as its run
/// left it, and the replay takes `order`. Without a mismatch this does nothing.
void diagnose_mismatches(Workspace& workspace, std::vector<Finding>& findings, std::vector<std::string>& remarks,
                         WarpOrder order = WarpOrder::rising);

}  // namespace runner
