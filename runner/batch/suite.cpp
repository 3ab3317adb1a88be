#include "batch/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "batch/manifest_list.hpp"
#include "batch/shards.hpp"

namespace runner {
namespace {

/// Jobs in the dispatcher's hands. Enough to keep any pool busy, and a bound on memory.
constexpr std::size_t most_outstanding = 512;

/// Turns the finding that a manifest is meant to raise, at any of its sizes, into a pass, and its absence into a
/// failure.
void judge_by_raises(Code code, Mode mode, std::span<Result> runs) {
    bool excused = mode == Mode::check;  // Most findings need a launch.
    for (Result& run : runs) {
        const bool unable = exit_code_of(run) == exit_code_of(Code::environment) && is_error(code) &&
                            exit_code_of(code) != exit_code_of(Code::environment);
        const bool raised = has_finding(run, code);
        excused = excused || raised || unable;
        if (raised && !unable && is_error(code)) run.status = mode == Mode::check ? Status::valid : Status::pass;
    }
    if (excused) return;
    Result& last = runs.back();
    last.findings.push_back({.code = Code::missing_finding,
                             .message = fmt::format("this manifest is meant to raise `{}`, and did not", name_of(code)),
                             .location = {last.manifest},
                             .help = "if the kernel was mended, remove the `raises` key"});
    last.status = status_of(last.findings, Status::fail);
}

Result in_brief(const Result& run) {
    Result brief{.manifest = run.manifest,
                 .settings = run.settings,
                 .status = run.status,
                 .device = run.device,
                 .timing = run.timing,
                 .raises = run.raises};
    for (const Finding& finding : run.findings) brief.findings.push_back({finding.code});
    return brief;
}

class Suite {
public:
    Suite(const SuiteRequest& request, const Listener& listener);
    Report run();

private:
    /// Runs that are judged together, and so go to one shard: one job, or all sizes of a manifest with `raises`.
    struct Unit {
        std::size_t first_id = 0, jobs = 0;
        std::optional<Code> raises;
        std::vector<Result> runs;
        std::size_t finished = 0;
    };

    void read_next_manifest();
    void add_unit(std::span<Job> jobs, std::optional<Code> raises);
    void take(Dispatcher::Outcome outcome);
    void publish(Unit& unit);
    bool all_read() const { return read_ == manifests_.size(); }

    const SuiteRequest& request_;
    const Listener& listener_;
    std::vector<Path> manifests_;
    bool named_alone_ = false, stopped_ = false;
    std::size_t read_ = 0, units_seen_ = 0, jobs_seen_ = 0, jobs_taken_ = 0, jobs_done_ = 0;
    std::deque<Task> unsent_;
    std::deque<Unit> units_;  ///< Those not yet published, in order.
    Report report_;
};

Suite::Suite(const SuiteRequest& request, const Listener& listener) : request_(request), listener_(listener) {
    ManifestList list = list_manifests(request.paths, request.filters);
    if (list.manifests.empty() && !request.filters.empty())
        throw Error(Code::usage, "no manifest matches --filter " + join(request.filters, " or "));
    if (list.manifests.empty())
        throw Error(Code::usage, "there is no .yaml or .yml file in " + list.folders[0].string());
    named_alone_ = request.paths.size() == 1 && list.folders.empty();
    manifests_ = std::move(list.manifests);
    const Mode mode = request.pattern.mode;
    report_.command = mode == Mode::check ? "check" : mode == Mode::bench ? "bench" : "run";
    report_.shard = request.shard;
    if (request.shard) report_.shard->whole = digest_of_batch(manifests_, request.pattern, request.sweep);
    report_.runs.reserve(manifests_.size());
}

void Suite::read_next_manifest() {
    Case next = case_of(manifests_[read_++], request_.pattern, request_.sweep);
    if (named_alone_ || !request_.sweep.empty()) {
        const Settings& settings = next.jobs[0].overrides.set;
        report_.varied.clear();
        for (std::size_t i = request_.pattern.overrides.set.size(); i < settings.size(); ++i)
            report_.varied.push_back(settings[i].first);
    }
    if (next.raises && !named_alone_) return add_unit(next.jobs, next.raises);
    for (Job& job : next.jobs) add_unit({&job, 1}, std::nullopt);
}

void Suite::add_unit(std::span<Job> jobs, std::optional<Code> raises) {
    std::size_t id = std::exchange(jobs_seen_, jobs_seen_ + jobs.size());
    const Shard shard = request_.shard.value_or(Shard{});
    if (std::cmp_not_equal(units_seen_++ % shard.count, shard.index)) return;
    units_.push_back({id, jobs.size(), raises});
    jobs_taken_ += jobs.size();
    for (Job& job : jobs) {
        if (raises) job.propose_fixes = false;
        unsent_.push_back({id++, std::move(job)});
    }
}

Report Suite::run() {
    // Only as many manifests are read as it takes to size the batch. The others are read while the workers work.
    const std::size_t enough = std::max(request_.machine.device.threads, 16);
    while (!all_read() && unsent_.size() < enough) read_next_manifest();
    if (unsent_.empty()) return report_;  // There are more shards than jobs.
    // Nothing may run beside a benchmark.
    Dispatcher dispatcher(request_.machine, request_.pattern.mode == Mode::bench ? 1 : unsent_.size());
    if (listener_.progress) {
        dispatcher.on_progress = [&](const Progress& progress) {
            listener_.progress(jobs_done_, jobs_taken_ * manifests_.size() / read_, progress);
        };
    }

    while (!stopped_ && interruption() == 0 && !(all_read() && units_.empty())) {
        for (; !unsent_.empty() && dispatcher.outstanding() < most_outstanding; unsent_.pop_front())
            dispatcher.submit(unsent_.front().id, std::move(unsent_.front().job));
        const bool reading = !all_read() && dispatcher.outstanding() < most_outstanding;
        if (auto outcome = dispatcher.next(reading ? Clock::now() : Clock::time_point::max()))
            take(std::move(*outcome));
        else if (reading)
            read_next_manifest();
    }
    report_.complete = all_read() && units_.empty();
    for (Unit& unit : units_)
        if (!stopped_ && unit.finished == unit.jobs) publish(unit);
    return std::move(report_);
}

void Suite::take(Dispatcher::Outcome outcome) {
    ++jobs_done_;
    Unit& unit = *std::prev(std::ranges::upper_bound(units_, outcome.id, {}, &Unit::first_id));
    unit.runs.resize(unit.jobs);
    unit.runs[outcome.id - unit.first_id] = std::move(outcome.result);
    ++unit.finished;
    for (; !stopped_ && !units_.empty() && units_[0].finished == units_[0].jobs; units_.pop_front()) publish(units_[0]);
}

void Suite::publish(Unit& unit) {
    if (unit.raises) judge_by_raises(*unit.raises, request_.pattern.mode, unit.runs);
    for (std::size_t position = unit.first_id; Result & run : unit.runs) {
        if (report_.shard) report_.shard->positions.push_back(static_cast<int>(position++));
        listener_.result(run, named_alone_ && jobs_seen_ == 1 && request_.sweep.empty());
        stopped_ = stopped_ || (request_.fail_fast && exit_code_of(run) != 0);
        report_.runs.push_back(request_.keeps_details ? std::move(run) : in_brief(run));
    }
}

}  // namespace

Report run_suite(const SuiteRequest& request, const Listener& listener) { return Suite(request, listener).run(); }

}  // namespace runner
