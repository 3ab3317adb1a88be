#pragma once

#include "job/run/execution.hpp"

namespace runner {

/// For a run whose outputs are right. Where the order of atomics steers a kernel, and the job is small, it runs the
/// kernels on the CPU device in each WarpOrder, and adds to `outcome` the faults that the order makes. It leaves
/// the first run's buffers as they are.
void run_in_other_orders(DeviceSession& session, LoadedPlan& first, RunOutcome& outcome);

}  // namespace runner
