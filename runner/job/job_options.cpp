#include "job/job_options.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "job/run/sample.hpp"

namespace runner {
namespace {

constexpr double default_kernel_seconds = 10;
// A hang must show within the budget. The fuzzing confirms it with a plain run.
constexpr double fuzzed_kernel_seconds = 2;
// A reference, or the compiler, may take far longer than the kernel.
constexpr double default_reference_seconds = 120, default_compile_seconds = 180;
constexpr double least_seconds_beside_kernel = 5;

std::optional<TimingRequest> timing_for(const Job& job) {
    using Effort = TimingRequest::Effort;
    if (job.mode == Mode::fuzz) return std::nullopt;
    if (job.mode == Mode::bench) return TimingRequest{.effort = Effort::full, .baseline = job.baseline};
    if (job.mode != Mode::rank) return TimingRequest{.effort = Effort::quick};
    if (job.at_length) return TimingRequest{.effort = Effort::leaders};
    return TimingRequest{.effort = Effort::ranking, .time_to_beat_us = job.time_to_beat_us};
}

/// The variable lets tests reach the screens with small jobs.
bool is_small(const Plan& plan) {
    const char* const given = std::getenv("RUNNER_SMALL_JOB_WARPS");
    const auto most_warps = static_cast<double>(whole_number(given ? given : "").value_or(2048));
    return warps_of(plan) <= most_warps;
}

/// A fuzzing meets many orders in its many cases.
bool wants_other_orders(const Job& job) { return job.checking != Checking::none && job.mode != Mode::fuzz; }

}  // namespace

bool wants_launch(const Job& job) { return job.mode != Mode::check; }
bool wants_screens(const Job& job) { return job.checking == Checking::whole && wants_launch(job); }

std::optional<Sample> sample_for(const Job& job, const Plan& plan) {
    if (job.checking == Checking::sample && wants_launch(job)) return quick_sample;
    // The jobs of a fuzzing share one screen, which then costs next to nothing.
    if (wants_screens(job) && job.mode != Mode::fuzz && is_small(plan)) return small_job_sample;
    return std::nullopt;
}

double compile_seconds(const Job& job) {
    if (!job.timeout_seconds) return default_compile_seconds;
    return std::max(*job.timeout_seconds, least_seconds_beside_kernel);
}

LaunchOptions options_for(const Job& job, const Plan& plan, const ProgressCallback& progress) {
    // A tuning or a fuzzing has many jobs, and needs no explanation of each.
    const bool explains = job.mode != Mode::rank && job.mode != Mode::fuzz;
    RunOptions run{.kernel_limit = {job.mode == Mode::fuzz ? fuzzed_kernel_seconds : default_kernel_seconds, true},
                   .reference_limit = {default_reference_seconds, true},
                   .save = job.save,
                   .find_weak_checks = explains,
                   .diagnose = explains,
                   .needs_finite_reference = job.needs_finite_reference,
                   .checkers = job.checking != Checking::none,
                   .other_orders = wants_other_orders(job),
                   .progress = progress};
    if (const std::optional<double> given = job.timeout_seconds ? job.timeout_seconds : plan.timeout_seconds) {
        // The manifest's `timeout` is for each launch. --timeout is for all of them together too.
        run.kernel_limit = {*given, false, job.timeout_seconds};
        run.reference_limit.seconds = std::max(*given, least_seconds_beside_kernel);
        run.reference_limit.spares_progress = !job.timeout_seconds;
    }
    return {.run = std::move(run),
            .sample = sample_for(job, plan),
            .screens = wants_screens(job),
            .replay_failure = wants_screens(job) && explains,
            .timing = timing_for(job),
            .profile = job.mode == Mode::profile};
}

LaunchOptions options_for_trial(const Job& job, const Plan& plan, double seconds) {
    const TimeLimit limit{seconds, false, seconds};
    return {.run = {.kernel_limit = limit,
                    .reference_limit = limit,
                    .checkers = job.checking != Checking::none,
                    .other_orders = wants_other_orders(job),
                    .stops_at_error = true},
            .sample = sample_for(job, plan),
            .screens = wants_screens(job)};
}

}  // namespace runner
