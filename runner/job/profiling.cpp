#include "job/profiling.hpp"

#include <fmt/core.h>

#include "base/lists.hpp"
#include "compile/own_ptx.hpp"
#include "job/run/sample.hpp"
#include "profile/profiler.hpp"

namespace runner {
namespace {

constexpr Sample profile_sample{
    .warp_instructions = 40'000'000, .max_blocks = 1024, .enough_instructions = 1'000'000, .is_representative = true};
/// Warp instructions. On two cores, these take some seconds and half a second.
constexpr double most_to_verify_on_cpu = 200e6, most_to_count_again = 20e6;

/// What a profiler has seen of a plan's steps.
struct CountedSteps {
    std::vector<profile::CountedStep> steps;
    std::vector<int> missing;      ///< By their number from 1.
    double warp_instructions = 0;  ///< Of a whole run, at least.
    bool has_all_blocks = true;
    bool has_unfinished_blocks = false;
};

CountedSteps counted_steps(const profile::Profiler& profiler, const Planning& planning) {
    const std::vector<Step>& steps = planning.plan->steps;
    CountedSteps counted;
    for (int number = 0; number < std::ssize(steps); ++number) {
        const Step& step = steps[number];
        const profile::KernelCounts* counts = profiler.counts_of(step.kernel.symbol, step.launch);
        if (counts == nullptr) {
            counted.missing.push_back(number + 1);
            continue;
        }
        const bool is_alone = planning.summary.steps.empty();
        counted.steps.push_back({counts, &step.kernel, steps.size() > 1 ? std::optional(number) : std::nullopt,
                                 is_alone ? planning.summary.occupancy : planning.summary.steps.at(number).occupancy});
        const std::int64_t blocks = counts->launch.grid.volume();
        double instructions = counts->warp_instructions() * static_cast<double>(step.repeat);
        if (counts->blocks_counted == 0)
            instructions *= static_cast<double>(blocks) / static_cast<double>(std::max<s64>(counts->blocks_started, 1));
        counted.warp_instructions += instructions;
        counted.has_all_blocks &= counts->blocks_counted == blocks;
        counted.has_unfinished_blocks |= counts->blocks_counted == 0;
    }
    return counted;
}

RunOutcome run_whole(const DataPlan& data_plan, const RunOptions& options, int threads, profile::Profiler& profiler) {
    DeviceSession session(open_cpu(threads, {&profiler}), built_in_ptx(verifier_program));
    return run_plan(session, data_plan, options).outcome;
}

void add_profile(ProfiledRun& run, const CountedSteps& counted, const Target& target) {
    std::vector<std::string>& remarks = run.outcome.remarks;
    if (counted.steps.empty())
        return remarks.push_back("Nothing was profiled: the CPU device could not run the kernel.");
    for (const int number : counted.missing)
        remarks.push_back(fmt::format(
            "Step {} was not profiled: it did not run in the sample. A smaller size is counted whole.", number));
    if (target.sm_count == 0)
        remarks.push_back(
            fmt::format("No limit is named, since {} has no known peaks: give --target a GPU's name.", target.name));

    run.profile = profile::profile_of(counted.steps, target);
    append(run.outcome.findings, run.profile.advice);
    const bool is_whole = counted.has_all_blocks && counted.missing.empty();
    run.outcome.checks.emplace_back("profile", is_whole ? Check::Blocks::all : Check::Blocks::sample);
}

}  // namespace

ProfiledRun profile_job(const PreparedJob& job, const RunOptions& options, int threads,
                        std::optional<RunOutcome> verified) {
    if (verified && has_error(verified->findings)) return {std::move(*verified)};
    const Planning& planning = *job.preparation.planning;
    const Program& program = *planning.plan->steps[0].program;
    profile::Profiler of_sample(program), of_whole(program);
    RunOutcome sample = Sampler(threads, {&of_sample}).run(*job.data_plan, profile_sample, options.progress);
    CountedSteps counted = counted_steps(of_sample, planning);

    ProfiledRun run;
    if (verified) {
        run.outcome = std::move(*verified);
        const bool has_gaps = !counted.missing.empty() || counted.has_unfinished_blocks;
        if (has_gaps && !counted.steps.empty() && counted.warp_instructions <= most_to_count_again) {
            const RunOptions only_to_count{options.kernel_limit, options.reference_limit};
            if (!has_error(run_whole(*job.data_plan, only_to_count, threads, of_whole).findings))
                counted = counted_steps(of_whole, planning);
        }
        if (counted.steps.empty()) append(run.outcome.remarks, std::move(sample.remarks));
    } else if (counted.warp_instructions <= most_to_verify_on_cpu) {
        run.outcome = run_whole(*job.data_plan, options, threads, of_whole);
        counted = counted_steps(of_whole, planning);
    } else {
        run.outcome = std::move(sample);
        for (const Buffer& buffer : planning.plan->buffers)
            if (buffer.access == Access::out || buffer.access == Access::inout)
                run.outcome.outputs.push_back({.name = buffer.name,
                                               .elements = buffer.elements(),
                                               .reason = "only some blocks ran; a plain run verifies it"});
    }
    if (!has_error(run.outcome.findings)) add_profile(run, counted, planning.plan->targets.front());
    return run;
}

}  // namespace runner
