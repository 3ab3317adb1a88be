#include "job/preparation.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "compile/compiler.hpp"
#include "compile/toolkit_choice.hpp"
#include "job/devices.hpp"
#include "job/gpu_memo.hpp"
#include "job/job_options.hpp"
#include "job/run/errors.hpp"
#include "job/run/sampled_run.hpp"

namespace runner {

void announce_compile(const Job& job, const ProgressCallback& progress) {
    if (!progress) return;
    Finding blame{Code::compile, "the compiler did not finish", {job.manifest.path}};
    blame.help = "look for a template or a macro that expands without end; if it is only slow, raise --timeout";
    progress({.stage = "compiling", .blame = std::move(blame), .silence_limit_seconds = compile_seconds(job)});
}

PlanRequest request_for(const Job& job, const std::optional<Target>& gpu) {
    PlanRequest request{job.manifest, job.overrides};
    request.target_is_named = job.target.has_value();
    request.target_is_live = gpu.has_value();
    if (job.target) request.targets.push_back(find_target(*job.target));
    if (gpu) request.targets.push_back(*gpu);
    if (request.targets.empty()) request.targets.push_back(find_target("h100"));

    request.architecture = request.targets.back().architecture;
    if (job.target && !gpu) request.architecture = nearest_architecture(request.architecture);
    return request;
}

std::shared_ptr<const Planning> plan_job(const Job& job, const std::optional<Target>& gpu, bool wants_cubin) {
    std::shared_ptr<const Planning> planning;
    std::vector<Finding> errors;
    collect_errors(errors, [&] {
        PlanRequest request = request_for(job, gpu);
        request.wants_cubin = wants_cubin;
        planning = std::make_shared<const Planning>(make_plan(request));
    });
    if (planning) return planning;
    return std::make_shared<const Planning>(Planning{{.manifest = job.manifest.path, .findings = std::move(errors)}});
}

PreparedJob compile_data(std::shared_ptr<const Planning> planning, const std::optional<Target>& gpu, std::uint64_t seed,
                         int threads) {
    DataSummary data;
    std::unique_ptr<DataPlan> data_plan;
    // For a check too, whose fingerprint must be that of the run: a tuning resumes by comparing them.
    const bool wants_cubin = gpu.has_value();
    const auto compile = [&] {
        try {
            auto made =
                std::make_unique<DataPlan>(*planning->plan, DataOptions{seed, wants_cubin, threads}, data.inputs);
            data.fingerprint = made->fingerprint();
            data_plan = std::move(made);
        } catch (const CompileError& error) {
            append(data.inputs, error.inputs);  // An edit to one of them may mend it.
            throw;
        }
    };
    if (planning->can_run()) collect_errors(data.findings, compile);
    return {{gpu, std::move(planning), std::move(data)}, std::move(data_plan)};
}

void prepare_checks(PreparedJob& prepared, const Job& job, Sampler& sampler, ScreenCache& screens,
                    const ProgressCallback& progress) {
    if (!prepared.data_plan) return;
    const Plan& plan = prepared.data_plan->plan();
    std::optional<RunOutcome>& sampled = prepared.preparation.sample;
    if (const std::optional<Sample> sample = sample_for(job, plan))
        sampled = sampler.run(*prepared.data_plan, *sample, progress);
    if (wants_screens(job) && !(sampled && needs_no_screen(*sampled))) screens.start(plan);
}

bool runs_the_same(const Preparation& a, const Preparation& b) {
    if (!a.planning->plan || !b.planning->plan || a.data.fingerprint != b.data.fingerprint) return false;
    return std::ranges::equal(a.planning->plan->steps, b.planning->plan->steps, {}, &Step::launch, &Step::launch);
}

Result result_of(const Preparation& preparation, std::uint64_t seed) {
    Result result = result_of(preparation.planning->summary);
    append(result.findings, preparation.data.findings);
    append(result.inputs, preparation.data.inputs);
    std::ranges::sort(result.inputs);
    result.inputs.erase(std::unique(result.inputs.begin(), result.inputs.end()), result.inputs.end());
    result.fingerprint = preparation.data.fingerprint;
    if (const auto& plan = preparation.planning->plan) result.architecture = plan->steps[0].program->architecture;
    result.seed = seed;
    result.status = status_of(result.findings, Status::valid);
    return result;
}

Result result_before_run(const Job& job) {
    if (job.prepared) return result_of(*job.prepared, job.seed);
    const Path& path = job.manifest.path;
    return {.manifest = path, .settings = job.overrides.set, .inputs = {path}, .seed = job.seed};
}

std::shared_ptr<const Preparation> prepare_for_gpu(const Job& job, const ProgressCallback& progress) {
    static Sampler sampler(1);
    suit_toolkits_to_driver();
    const Target gpu = job.gpu ? *job.gpu : likely_gpu();
    announce_compile(job, progress);
    PreparedJob prepared = compile_data(plan_job(job, gpu), gpu, job.seed, 1);
    ScreenCache screens(1);
    prepare_checks(prepared, job, sampler, screens, progress);
    screens.wait();  // The worker finds them in the compile cache.
    return std::make_shared<const Preparation>(std::move(prepared.preparation));
}

}  // namespace runner
