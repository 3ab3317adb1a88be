#pragma once

#include <memory>

#include "job/checking/screen_cache.hpp"
#include "job/data/data_plan.hpp"
#include "job/job.hpp"
#include "job/run/sample.hpp"

namespace runner {

/// What came of compiling a plan's `init`, `expect` and `check` keys.
struct DataSummary {
    std::vector<Finding> findings;
    std::vector<std::string> inputs;  ///< Plugins and data files.
    std::string fingerprint;          ///< Changes with the code, the data or the seed.
};

/// A job up to the point where it needs a device. It can be sent to another process.
struct Preparation {
    std::optional<Target> gpu;  ///< That it was planned for. Nothing for the CPU.
    std::shared_ptr<const Planning> planning;
    DataSummary data;
    std::optional<RunOutcome> sample;  ///< If one was run ahead.
};

/// A preparation, in the process that has compiled its data.
struct PreparedJob {
    Preparation preparation;
    std::unique_ptr<DataPlan> data_plan;  ///< Null if the job cannot run. It refers to the preparation's plan.
};

/// Tells the parent that compiling has begun, and how long that may take.
void announce_compile(const Job& job, const ProgressCallback& progress);

/// What to plan the job for. Throws Error if its target is unknown.
PlanRequest request_for(const Job& job, const std::optional<Target>& gpu);
/// `make_plan` for a job. Throws nothing: each problem is a finding.
std::shared_ptr<const Planning> plan_job(const Job& job, const std::optional<Target>& gpu, bool wants_cubin = true);
/// Compiles the data of a plan that can run. Throws nothing.
PreparedJob compile_data(std::shared_ptr<const Planning> planning, const std::optional<Target>& gpu, std::uint64_t seed,
                         int threads);

/// Runs the sample that a job for a GPU begins with, if any, and starts on the screens that it then needs.
void prepare_checks(PreparedJob& prepared, const Job& job, Sampler& sampler, ScreenCache& screens,
                    const ProgressCallback& progress);

/// Whether both launch the same code on the same data in the same way, so that one's sample serves the other.
bool runs_the_same(const Preparation& a, const Preparation& b);

/// The result of a job that is only prepared. It leaves the sample out.
Result result_of(const Preparation& preparation, std::uint64_t seed);

}  // namespace runner
