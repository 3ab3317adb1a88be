#include "job/run/execution.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "job/checking/gpu_checker.hpp"
#include "job/data/finite_references.hpp"
#include "job/data/save_buffer.hpp"
#include "job/diagnosis/diagnosis.hpp"
#include "job/run/errors.hpp"
#include "job/run/exact_run.hpp"
#include "job/run/other_orders.hpp"

namespace runner {
namespace {

/// Drops what earlier jobs left on the device until this one fits. Throws Error (out-of-memory) if it never does.
void reserve_memory(DeviceSession& session, const DataPlan& data_plan) {
    Device& device = *session.device;
    for (const bool spare_some : {true, false}) {
        session.store.make_room_for(data_plan, spare_some);
        const MemoryNeed need = memory_need(data_plan, session.store);
        const std::int64_t checkers = device.checker_bytes(need.inputs, need.outputs);
        const std::int64_t total = need.additional + checkers;
        if (total < least_bytes_to_ask_for) return;
        const std::int64_t free = device.free_bytes();
        if (total <= free) return;
        if (spare_some) continue;

        const auto largest = std::ranges::max_element(data_plan.plan().buffers, {}, &Buffer::bytes);
        const char* purpose = checkers > 0 ? "check and verify" : "verify";
        const std::string owner = device.label().is_gpu() ? device.label().name : "this machine";
        throw Error(
            Code::out_of_memory,
            fmt::format("the job needs {}: {} of buffers, and the rest to {} them; {} has {} free", format_bytes(total),
                        format_bytes(need.inputs + need.outputs), purpose, owner, format_bytes(free)),
            largest->location, "verify at a smaller size, with --set");
    }
}

void save_outputs(Device& device, const DataPlan& data_plan, const Workspace& workspace, bool failed,
                  RunOutcome& outcome) {
    const Plan& plan = data_plan.plan();
    for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
        const Buffer& buffer = plan.buffers[index];
        if (!buffer.save) continue;
        save_buffer(device, workspace.slot(index).contents->address(), data_plan.scope().buffers[index], *buffer.save);
        if (failed)
            outcome.remarks.push_back(fmt::format("The run failed, so it saved a wrong result: {} now holds its `{}`.",
                                                  buffer.save->string(), buffer.name));
    }
}

Outcome launch_with_checks(DeviceSession& session, LoadedPlan& loaded, Run& run) {
    const RunOptions& options = loaded.options;
    if (!options.gpu_checks) return loaded.launch(options.checkers);
    GpuChecker checker(*options.gpu_checks, session.utilities, loaded.producer.data_plan().plan(),
                       options.kernel_limit.seconds, options.stops_at_error);
    Outcome outcome = loaded.launch(true, &checker);
    append(run.outcome.remarks, checker.remarks());
    run.checks_microseconds = checker.microseconds();
    return outcome;
}

/// Fills in `run` as far as it gets. Throws Error.
void launch_and_verify(DeviceSession& session, const DataPlan& data_plan, const RunOptions& options, Run& run) {
    const auto announce = [&](const char* stage) {
        if (options.progress) options.progress({stage});
    };
    Device& device = *session.device;
    RunOutcome& outcome = run.outcome;

    announce("preparing buffers");
    session.utilities.time_limit = options.reference_limit;
    session.utilities.progress = options.progress;
    session.utilities.trim();
    reserve_memory(session, data_plan);
    auto loaded = std::make_unique<LoadedPlan>(session, data_plan, options);
    if (options.needs_finite_reference) require_finite_references(loaded->producer);

    announce(device.label().is_gpu() ? "running on the GPU" : "running on the CPU");
    Outcome launched = launch_with_checks(session, *loaded, run);
    run.microseconds = launched.microseconds;
    outcome.printed = std::move(launched.printed);
    outcome.warp_instructions = launched.warp_instructions;
    outcome.findings = std::move(launched.findings);
    if (launched.finished || has_error(outcome.findings)) outcome.checks = std::move(launched.checks);
    if (!launched.finished) return;

    announce("verifying");
    const Verdict verdict = loaded->verify();
    append(outcome.findings, verdict.findings);
    append(outcome.checks, verdict.checks);
    append(outcome.remarks, verdict.remarks);
    outcome.outputs = verdict.outputs;
    if (device.lost()) return;
    if (options.diagnose) diagnose_mismatches(loaded->workspace, outcome.findings, outcome.remarks);
    if (!has_error(outcome.findings)) run_on_exact_inputs(session, *loaded, outcome);
    if (device.lost()) return;
    if (options.other_orders && !options.known_to_fail && !has_error(outcome.findings))
        run_in_other_orders(session, *loaded, outcome);
    const bool failed = options.known_to_fail || has_error(outcome.findings);
    if (options.save) save_outputs(device, data_plan, loaded->workspace, failed, outcome);
    if (failed) return;

    if (options.find_weak_checks) append(outcome.findings, loaded->verifier().find_weak_checks());
    outcome.verified = verdict.is_complete();
    run.loaded = std::move(loaded);
}

}  // namespace

LoadedPlan::LoadedPlan(DeviceSession& session, const DataPlan& data_plan, RunOptions options)
    : options(std::move(options)), producer(session.utilities, session.store, data_plan), workspace(producer) {
    workspace.checksum_inputs();  // First, so that a reference that spoils an input is seen too.
    verifier_.emplace(workspace);
}

Outcome LoadedPlan::launch(bool checkers, LaunchChecker* checker) {
    Outcome outcome = workspace.run(options.kernel_limit, checkers, options.progress, checker);
    if (outcome.finished) workspace.collect();
    return outcome;
}

Verdict LoadedPlan::verify() {
    return verifier_->judge([this] { return launch(false); });
}

Run run_plan(DeviceSession& session, const DataPlan& data_plan, const RunOptions& options) {
    Run run;
    collect_errors(run.outcome.findings, [&] { launch_and_verify(session, data_plan, options, run); });
    return run;
}

}  // namespace runner
