#include "job/run/other_orders.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.hpp"
#include "device/cpu/cpu_device.hpp"
#include "job/diagnosis/diagnosis.hpp"

namespace runner {
namespace {

// For each order. The instructions decide, so that a verdict is the same on every machine. The time only ends what they
// cannot, such as matrix products.
constexpr std::int64_t most_reordered_instructions = 4'000'000, most_reordered_bytes = 16 << 20;
constexpr double most_reordered_warps = 1 << 16, most_reordered_seconds = 1;
// Late signals are run with the checkers, and make waits spin for longer.
constexpr double most_warps_with_late_signals = 2048;
constexpr std::int64_t most_instructions_with_late_signals = 1'000'000;

bool is_small_enough_to_reorder(const DataPlan& data_plan, const RunOutcome& outcome) {
    const MemoryNeed need = memory_need(data_plan, ArrayStore());
    return need.inputs + need.outputs <= most_reordered_bytes && warps_of(data_plan.plan()) <= most_reordered_warps &&
           outcome.warp_instructions <= most_reordered_instructions;
}

Device& device_of(const Workspace& workspace) { return workspace.producer().utilities().device(); }

Bytes contents_of(Device& device, const DeviceArray& array) {
    Bytes bytes(array.memory->bytes);
    device.read(bytes, array.address());
    return bytes;
}

/// A plan that has run on some device, loaded again on a CPU device with the very same inputs.
class ReorderedRun final : private LaunchChecker {
public:
    ReorderedRun(const Workspace& original, WarpOrder order)
        : order_(order), producer_(utilities_, store_, original.producer().data_plan()) {
        for (std::size_t buffer = 0; buffer < plan().buffers.size(); ++buffer) {
            const ArraySpec* initial = producer_.data_plan().of(buffer).initial;
            if (!initial) continue;
            const std::shared_ptr<DeviceArray> copy = producer_.make_blank(initial->bytes());
            cpu_->write(copy->address(), contents_of(device_of(original), *original.slot(buffer).before));
            store_.keep(initial->key, copy);
        }
        workspace_.emplace(producer_);
    }

    /// It is not `finished` if the budget ran out.
    Outcome launch(bool checkers) {
        constexpr TimeLimit limit{most_reordered_seconds, false, most_reordered_seconds};
        instructions_left_ =
            order_ == WarpOrder::late_signals ? most_instructions_with_late_signals : most_reordered_instructions;
        Outcome outcome = workspace_->run(limit, checkers, {}, this);
        if (outcome.finished) workspace_->collect();
        return outcome;
    }

    Outcome launch_over(std::uint32_t pattern) {
        workspace_->reset(pattern);
        return launch(false);
    }

    bool has_outputs_of(const Workspace& other) const {
        for (std::size_t buffer = 0; buffer < plan().buffers.size(); ++buffer) {
            if (other.slot(buffer).is_input() || plan().buffers[buffer].access == Access::scratch) continue;
            if (contents(buffer) != contents_of(device_of(other), *other.slot(buffer).contents)) return false;
        }
        return true;
    }

    /// Scratch buffers too, which a `check` may read.
    void copy_results_to(const Workspace& other) const {
        for (std::size_t buffer = 0; buffer < plan().buffers.size(); ++buffer)
            if (!other.slot(buffer).is_input())
                device_of(other).write(other.slot(buffer).contents->address(), contents(buffer));
    }

private:
    const Plan& plan() const { return producer_.data_plan().plan(); }
    Bytes contents(std::size_t buffer) const { return contents_of(*cpu_, *workspace_->slot(buffer).contents); }

    Outcome check_and_launch(const PendingLaunch& launch) override {
        if (instructions_left_ <= 0) return {.findings = {{.code = Code::timeout}}};
        Supervision supervision = launch.supervision;
        supervision.order = order_;
        // What runs within the budget is the start of a whole run, so each of its faults is real.
        supervision.sample = Sample{.warp_instructions = instructions_left_, .stands_alone = true};
        Outcome outcome = cpu_->launch(launch.call, supervision);
        instructions_left_ -= outcome.warp_instructions;
        // No later step may run on what this one left half done.
        if (!outcome.finished && !has_error(outcome.findings)) outcome.findings.push_back({.code = Code::timeout});
        return outcome;
    }
    void note_filled(Address /*buffer*/) override {}

    const WarpOrder order_;
    std::int64_t instructions_left_ = 0;
    std::unique_ptr<CpuDevice> cpu_ = open_cpu(1);
    UtilityKernels utilities_{*cpu_, {}};
    ArrayStore store_;
    Producer producer_;
    std::optional<Workspace> workspace_;
};

/// What one order came to.
struct OrderTrial {
    WarpOrder order = WarpOrder::rising;
    std::vector<Finding> faults;
    /// Holds its outputs on the first run's device, unless they are that run's own, or it gave none.
    std::unique_ptr<LoadedPlan> loaded;
};

bool is_fault_of_kernel(const Finding& finding) {
    return is_error(finding) && is_kernel_fault(finding.code) && finding.code != Code::timeout;
}

/// The outputs are judged where the first run's were, by the same references and tolerances. Nothing if the CPU device
/// did not get to a verdict.
std::optional<OrderTrial> try_order(DeviceSession& session, LoadedPlan& first, WarpOrder order) {
    ReorderedRun run(first.workspace, order);
    Outcome launched = run.launch(order == WarpOrder::late_signals);
    OrderTrial trial{order, std::move(launched.findings)};
    std::erase_if(trial.faults, std::not_fn(is_fault_of_kernel));
    if (!trial.faults.empty()) return trial;
    if (!launched.finished) return std::nullopt;
    if (run.has_outputs_of(first.workspace)) return trial;

    trial.loaded = std::make_unique<LoadedPlan>(session, first.producer.data_plan(), first.options);
    run.copy_results_to(trial.loaded->workspace);
    Verdict verdict = trial.loaded->verifier().judge([&] {
        launched = run.launch_over(other_poison);
        run.copy_results_to(trial.loaded->workspace);
        return launched;
    });
    if (!launched.finished) return std::nullopt;
    // Every order rounds a sum in its own way, and a manifest's own tolerance may have been fitted to a GPU's.
    for (Finding& finding : verdict.findings)
        if (is_fault_of_kernel(finding) && std::ranges::count(verdict.near_misses, finding.location) == 0)
            trial.faults.push_back(std::move(finding));
    return trial;
}

bool has_same_fault(const OrderTrial& trial, const Finding& fault) {
    return std::ranges::any_of(trial.faults, [&](const Finding& own) {
        return own.code == fault.code && own.location == fault.location && own.count == fault.count;
    });
}

const char* describe(WarpOrder order) {
    if (order == WarpOrder::rising) return "blocks and warps taken from the first to the last";
    if (order == WarpOrder::falling) return "blocks and warps taken from the last to the first";
    return "each atomic, and each write to a flag, held back until no other warp could go on";
}

/// The faults of `trial` that the order is to blame for. One that another order has too may as well come from what
/// the CPU device does unlike a GPU, such as its `.approx` instructions.
std::vector<Finding> faults_of_order(OrderTrial& trial, const OrderTrial& other, const LoadedPlan& first,
                                     std::vector<std::string>& remarks) {
    std::vector<Finding> faults;
    for (const Finding& fault : trial.faults)
        if (!has_same_fault(other, fault)) faults.push_back(fault);
    if (trial.loaded && first.options.diagnose)
        diagnose_mismatches(trial.loaded->workspace, faults, remarks, trial.order);
    const std::string note = fmt::format(
        "the {}'s own order gave the right output this time, but nothing makes a GPU keep to it; this is from the CPU "
        "device, with {}",
        device_of(first.workspace).label().is_gpu() ? "GPU" : "run", describe(trial.order));
    for (Finding& fault : faults) {
        if (!is_error(fault)) continue;
        fault.message.insert(0, "in another order of its atomics, ");
        fault.notes.insert(fault.notes.begin(), {note});
    }
    return faults;
}

void compare_orders(DeviceSession& session, LoadedPlan& first, RunOutcome& outcome) {
    // The first is the CPU device's own.
    std::optional<OrderTrial> rising =
        session.device->label().is_gpu() ? try_order(session, first, WarpOrder::rising) : OrderTrial{};
    if (!rising) return;

    const double warps = warps_of(first.producer.data_plan().plan());
    std::vector<Finding> faults;
    for (const auto& [order, check] :
         {std::pair(WarpOrder::falling, "atomic-order"), std::pair(WarpOrder::late_signals, "late-signals")}) {
        if (order == WarpOrder::late_signals && warps > most_warps_with_late_signals) break;
        std::optional<OrderTrial> other = try_order(session, first, order);
        if (!other) continue;
        outcome.checks.emplace_back(check);
        faults = faults_of_order(*rising, *other, first, outcome.remarks);
        if (faults.empty()) faults = faults_of_order(*other, *rising, first, outcome.remarks);
        if (!faults.empty()) break;
    }
    if (faults.empty() && !rising->faults.empty())
        outcome.remarks.push_back(
            fmt::format("It fails on the CPU device, where the order of its atomics was not shown to be the cause: {}.",
                        rising->faults[0].message));
    append(outcome.findings, std::move(faults));
}

}  // namespace

void run_in_other_orders(DeviceSession& session, LoadedPlan& first, RunOutcome& outcome) {
    const DataPlan& data_plan = first.producer.data_plan();
    const auto is_steered = [](const Step& step) { return step.kernel.facts.sees_order_of_atomics; };
    if (std::ranges::none_of(data_plan.plan().steps, is_steered)) return;
    if (!is_small_enough_to_reorder(data_plan, outcome)) return;
    try {
        compare_orders(session, first, outcome);
    } catch (const Error&) {
        // The CPU device cannot take the job, or its outputs do not fit beside the others. `checks` then lacks these.
        if (session.device->lost()) throw;
    }
}

}  // namespace runner
