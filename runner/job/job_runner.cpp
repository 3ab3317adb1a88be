// The way of one job: Manifest, Planning, Preparation, RunOutcome and Measurement, Result.
#include "base/clock.hpp"
#include "base/lists.hpp"
#include "job/checking/gpu_checker.hpp"
#include "job/data/python_interpreter.hpp"
#include "job/devices.hpp"
#include "job/fixes/fixes.hpp"
#include "job/gpu_memo.hpp"
#include "job/job.hpp"
#include "job/job_options.hpp"
#include "job/plan/waivers.hpp"
#include "job/preparation.hpp"
#include "job/profiling.hpp"
#include "job/run/errors.hpp"
#include "job/run/sample.hpp"
#include "job/run/sampled_run.hpp"

namespace runner {
namespace {

/// What a device made of a prepared job.
struct Launched {
    DeviceLabel device;
    RunOutcome outcome;
    Measurement measurement;
    profile::Profile profile;
};

Result result_of(const Preparation& preparation, std::uint64_t seed, Launched launched) {
    Result result = result_of(preparation, seed);
    RunOutcome& outcome = launched.outcome;
    Measurement& measurement = launched.measurement;
    append(result.findings, std::move(outcome.findings));
    append(result.findings, std::move(measurement.findings));
    append(result.checks, std::move(outcome.checks));
    append(result.remarks, std::move(outcome.remarks));
    append(result.remarks, std::move(measurement.remarks));
    const std::vector<Waiver>& waivers = preparation.planning->plan->waivers;
    if (!has_error(result.findings)) {
        waive(result.findings, waivers);  // The warnings that came after the launch.
        append(result.findings, unused_waivers(waivers, result.findings, result.checks));
    }
    result.device = std::move(launched.device);
    result.outputs = std::move(outcome.outputs);
    result.timing = measurement.timing;
    result.profile = std::move(launched.profile.lines);
    result.profiled_kernels = std::move(launched.profile.kernels);
    result.kernel_output += outcome.printed;
    result.warp_instructions = outcome.warp_instructions;
    result.status = status_of(result.findings, outcome.verified ? Status::pass : Status::unverified);
    return result;
}

bool is_too_large_to_try_on_cpu(const DataPlan& data_plan) {
    constexpr std::int64_t most_bytes = 256 << 20;
    const MemoryNeed need = memory_need(data_plan, ArrayStore());
    return need.inputs + need.outputs > most_bytes;
}

/// Python starts, and imports what the plugin needs, beside the driver and the inputs.
void warm_up_python(const DataPlan& data_plan) {
    for (const ArraySpec& spec : data_plan.specs()) {
        for (const Formula& formula : spec.formulas) {
            if (formula.kind != FormulaKind::python) continue;
            std::int64_t bytes = spec.bytes();
            for (const PythonArgument& argument : formula.python_arguments)
                if (const auto* buffer = std::get_if<PythonBuffer>(&argument))
                    bytes += data_plan.scope().buffers[buffer->read.buffer].bytes();
            python().warm_up(formula.translation.plugins[0], bytes);
        }
    }
}

int architecture_of(const DataPlan& data_plan) { return data_plan.plan().steps[0].program->architecture; }

}  // namespace

class JobRunner::Pipeline {
public:
    explicit Pipeline(const DeviceChoice& choice)
        : threads_(choice.threads), devices_(choice), sampler_(threads_), checking_(threads_) {}

    Result run(const Job& job, const ProgressCallback& progress);
    bool lost() const { return devices_.gpu_is_lost(); }
    bool lacks_gpu() const { return devices_.gpu_is_unavailable(); }

private:
    PreparedJob prepare(const Job& job, const ProgressCallback& progress);
    PreparedJob prepare_for(const Job& job, const std::optional<Target>& gpu, const ProgressCallback& progress);
    bool runs_on_gpu() const { return devices_.gpu() && !lost(); }
    Launched launch(const PreparedJob& prepared, const LaunchOptions& options);
    Launched launch_on_cpu(const PreparedJob& prepared, const LaunchOptions& options);
    std::optional<RunOutcome> sample_in_place_of_screens(const PreparedJob& prepared, const LaunchOptions& options);
    Launched launch_on_gpu(const PreparedJob& prepared, const LaunchOptions& options);
    Launched launch_with_profile(const PreparedJob& prepared, const LaunchOptions& options);
    Result with_fixes(Result result, const Job& job, const Preparation& preparation, const ProgressCallback& progress,
                      double run_seconds);

    int threads_;
    Devices devices_;
    Sampler sampler_;
    CheckingSession checking_;
};

PreparedJob JobRunner::Pipeline::prepare_for(const Job& job, const std::optional<Target>& gpu,
                                             const ProgressCallback& progress) {
    announce_compile(job, progress);
    if (gpu && wants_launch(job)) devices_.assemble_verifier_ahead(gpu->architecture);
    const bool is_planned = job.prepared && job.prepared->gpu == gpu && job.prepared->planning->can_run();
    const std::shared_ptr<const Planning> planning = is_planned ? job.prepared->planning : plan_job(job, gpu);
    // Beside the references. A small job may turn out to need none.
    if (gpu && wants_screens(job) && planning->can_run() && !sample_for(job, *planning->plan))
        checking_.screens.start(*planning->plan);
    PreparedJob prepared = compile_data(planning, gpu, job.seed, threads_);
    if (prepared.data_plan && wants_launch(job)) warm_up_python(*prepared.data_plan);
    return prepared;
}

PreparedJob JobRunner::Pipeline::prepare(const Job& job, const ProgressCallback& progress) {
    // While the driver starts, do all that needs no device, for the GPU that it will most likely find.
    std::optional<PreparedJob> early;
    if (!job.prepared && devices_.driver_is_starting()) {
        early = prepare_for(job, likely_gpu(), progress);
        prepare_checks(*early, job, sampler_, checking_.screens, progress);
    }
    if (progress) progress({"starting the driver"});
    const std::optional<Target> gpu = devices_.gpu();
    if (early && early->preparation.gpu == gpu) return std::move(*early);

    PreparedJob prepared = prepare_for(job, gpu, progress);
    const Preparation* earlier = early ? &early->preparation : job.prepared.get();
    if (earlier && runs_the_same(*earlier, prepared.preparation)) prepared.preparation.sample = earlier->sample;
    return prepared;
}

Launched JobRunner::Pipeline::launch_on_cpu(const PreparedJob& prepared, const LaunchOptions& options) {
    DeviceSession& session = devices_.cpu_session();
    Run run = run_plan(session, *prepared.data_plan, options.run);
    Launched launched{session.device->label(), std::move(run.outcome)};
    if (run.loaded && options.timing && options.timing->effort == TimingRequest::Effort::full)
        launched.measurement.remarks.emplace_back("Timing needs a GPU; this run was on the CPU, so nothing was timed.");
    return launched;
}

/// Nothing if the GPU is to check the launches, or if nothing is.
std::optional<RunOutcome> JobRunner::Pipeline::sample_in_place_of_screens(const PreparedJob& prepared,
                                                                          const LaunchOptions& options) {
    const DataPlan& data_plan = *prepared.data_plan;
    std::optional<RunOutcome> sample = prepared.preparation.sample;
    if (!sample && options.sample) sample = sampler_.run(data_plan, *options.sample, options.run.progress);
    if (!options.screens || (sample && needs_no_screen(*sample))) return sample;

    const Plan& plan = data_plan.plan();
    checking_.screens.start(plan);
    const auto may_hang = [&](const Step& step) {
        const std::optional<screen::Screen>& screen = checking_.screens.of(plan, step).screen;
        return screen && screen->traits.may_hang;
    };
    if (std::ranges::none_of(plan.steps, may_hang)) return std::nullopt;
    sample = sampler_.run(data_plan, quick_sample, options.run.progress);
    return shows_deadlock_or_trap(*sample) ? sample : std::nullopt;
}

Launched JobRunner::Pipeline::launch_on_gpu(const PreparedJob& prepared, const LaunchOptions& options) {
    DataPlan& data_plan = *prepared.data_plan;
    const ProgressCallback& progress = options.run.progress;
    const std::optional<RunOutcome> sampled = sample_in_place_of_screens(prepared, options);
    RunOutcome sample = sampled.value_or(RunOutcome{});
    const bool cause_is_known = has_error(sample.findings);
    if (would_lose_gpu(sample.findings, sample.has_aborted_block) || (cause_is_known && options.run.stops_at_error)) {
        sample.remarks.emplace_back(not_launched_remark);
        return {devices_.label(), std::move(sample)};
    }

    Launched launched{devices_.label()};
    Run run;
    collect_errors(run.outcome.findings, [&] {
        DeviceSession& session = devices_.gpu_session(architecture_of(data_plan));
        RunOptions run_options = options.run;
        run_options.known_to_fail = cause_is_known;
        run_options.other_orders &= options.screens;
        if (options.screens && !sampled) run_options.gpu_checks = &checking_;
        run = run_plan(session, data_plan, run_options);
        if (run.loaded && options.timing)
            launched.measurement = time_plan(*run.loaded, data_plan, *session.device->timer(), *devices_.gpu(),
                                             *options.timing, *run.microseconds);
        if (launched.measurement.timing) launched.measurement.timing->checks_us = run.checks_microseconds;
    });
    for (Finding& finding : run.outcome.findings)
        if (finding.code == Code::environment && finding.help.empty())
            finding.help = devices_.version_advice(architecture_of(data_plan));

    const bool replays = options.replay_failure && !cause_is_known && is_worth_replaying(run.outcome);
    launched.outcome = combine(sample, std::move(run.outcome));
    if (replays)
        launched.outcome = with_replay(std::move(launched.outcome), sampler_.run(data_plan, replay_sample, progress));
    return launched;
}

Launched JobRunner::Pipeline::launch_with_profile(const PreparedJob& prepared, const LaunchOptions& options) {
    Launched launched{devices_.label()};
    // On the CPU, the run that counts gives the verdict too, but it needs the checkers.
    std::optional<RunOutcome> verified;
    if (runs_on_gpu() || !options.run.checkers) {
        launched = runs_on_gpu() ? launch_on_gpu(prepared, options) : launch_on_cpu(prepared, options);
        verified = std::move(launched.outcome);
    }
    ProfiledRun run = profile_job(prepared, options.run, threads_, std::move(verified));
    launched.outcome = std::move(run.outcome);
    launched.profile = std::move(run.profile);
    return launched;
}

Launched JobRunner::Pipeline::launch(const PreparedJob& prepared, const LaunchOptions& options) {
    std::optional<Launched> launched;
    std::vector<Finding> errors;
    collect_errors(errors, [&] {
        if (options.profile)
            launched = launch_with_profile(prepared, options);
        else
            launched = runs_on_gpu() ? launch_on_gpu(prepared, options) : launch_on_cpu(prepared, options);
    });
    if (launched) return std::move(*launched);
    return {devices_.label(), {.findings = std::move(errors)}};
}

Result JobRunner::Pipeline::with_fixes(Result result, const Job& job, const Preparation& preparation,
                                       const ProgressCallback& progress, double run_seconds) {
    const std::optional<Plan>& plan = preparation.planning->plan;
    if (!plan) return result;
    if (progress) progress({"trying other launches"});
    const Trial trial = [&](const std::shared_ptr<const Planning>& planning, double seconds) {
        if (!wants_launch(job)) return result_of(planning->summary);
        const PreparedJob prepared = compile_data(planning, preparation.gpu, job.seed, threads_);
        if (!prepared.data_plan || (!runs_on_gpu() && is_too_large_to_try_on_cpu(*prepared.data_plan)))
            return result_of(prepared.preparation, job.seed);
        return result_of(prepared.preparation, job.seed,
                         launch(prepared, options_for_trial(job, *planning->plan, seconds)));
    };
    explain_and_fix(result, request_for(job, preparation.gpu), preparation.planning, trial, run_seconds);
    return result;
}

Result JobRunner::Pipeline::run(const Job& job, const ProgressCallback& progress) {
    const auto start = Clock::now();
    const PreparedJob prepared = prepare(job, progress);
    const Preparation& preparation = prepared.preparation;
    Result result;
    if (prepared.data_plan && wants_launch(job)) {
        const LaunchOptions options = options_for(job, prepared.data_plan->plan(), progress);
        result = result_of(preparation, job.seed, launch(prepared, options));
    } else {
        result = result_of(preparation, job.seed);
        if (wants_launch(job) || preparation.gpu) result.device = devices_.label();
    }
    const bool failed = result.status == Status::fail || result.status == Status::rejected;
    if (failed && job.propose_fixes)
        return with_fixes(std::move(result), job, preparation, progress, seconds_since(start));
    return result;
}

JobRunner::JobRunner(const DeviceChoice& choice) : pipeline_(std::make_unique<Pipeline>(choice)) {}
JobRunner::~JobRunner() = default;
bool JobRunner::lost() const { return pipeline_->lost(); }
bool JobRunner::lacks_gpu() const { return pipeline_->lacks_gpu(); }

Result JobRunner::run(const Job& job, const ProgressCallback& progress) {
    const auto start = Clock::now();
    Result result{.manifest = job.manifest.path};
    collect_errors(result.findings, [&] { result = pipeline_->run(job, progress); });
    for (const std::string& file : python().files_behind(result.inputs)) add_once(result.inputs, file);
    result.seconds = seconds_since(start);
    return result;
}

}  // namespace runner
