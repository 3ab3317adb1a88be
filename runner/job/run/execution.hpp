#pragma once

#include <memory>

#include "job/data/store.hpp"
#include "job/run/run_outcome.hpp"
#include "job/verify/verifier.hpp"

namespace runner {

struct CheckingSession;

/// An open device, with the modules, inputs and references that stay on it between jobs.
struct DeviceSession {
    DeviceSession(std::shared_ptr<Device> opened, std::shared_ptr<const Program> verifier)
        : device(std::move(opened)), utilities(*device, std::move(verifier)) {}

    std::shared_ptr<Device> device;
    UtilityKernels utilities;
    ArrayStore store;
};

struct RunOptions {
    TimeLimit kernel_limit;     ///< For the user's kernels.
    TimeLimit reference_limit;  ///< For fills, references and comparisons.
    bool save = false;          ///< Honour `save` keys.
    bool find_weak_checks = false;
    bool diagnose = false;  ///< After a mismatch, find out where the wrong value came from.
    bool needs_finite_reference = false;
    bool checkers = true;                   ///< The CPU device's.
    bool other_orders = false;              ///< Also verify what other orders of the kernels' atomics give.
    CheckingSession* gpu_checks = nullptr;  ///< If given, each launch on a GPU is checked before it is made.
    bool stops_at_error = false;            ///< A launch in which those find an error is not made.
    bool known_to_fail = false;             ///< An earlier check has found an error, so right output is no pass.
    ProgressCallback progress;
};

/// A plan on a device: its kernels loaded, its buffers filled and its references computed.
class LoadedPlan {
public:
    /// Throws Error. The session and the data plan must outlive it.
    LoadedPlan(DeviceSession& session, const DataPlan& data_plan, RunOptions options);

    /// Runs every step once.
    Outcome launch(bool checkers, LaunchChecker* checker = nullptr);
    /// Compares the buffers, as they are now, with the references.
    Verdict verify();

    const RunOptions options;
    Producer producer;
    Workspace workspace;

    Verifier& verifier() { return *verifier_; }

private:
    std::optional<Verifier> verifier_;
};

struct Run {
    RunOutcome outcome;
    /// Only if no error was found. It lets a caller go on with the same buffers, such as to time the kernels.
    std::unique_ptr<LoadedPlan> loaded;
    std::optional<double> microseconds;         ///< Of the launches, if the device has a timer.
    std::optional<double> checks_microseconds;  ///< Of the checks on a GPU.
};

/// Fills the buffers, launches with the device's checkers on, and verifies. Every kind of job comes through here.
/// Throws nothing: each problem is a finding.
Run run_plan(DeviceSession& session, const DataPlan& data_plan, const RunOptions& options);

}  // namespace runner
