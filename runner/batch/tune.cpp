#include "batch/tune.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "batch/case.hpp"
#include "batch/journal.hpp"
#include "batch/own_setting.hpp"
#include "batch/ranking.hpp"
#include "batch/search_space.hpp"
#include "batch/shard_files.hpp"
#include "batch/shards.hpp"
#include "batch/winner.hpp"
#include "result/strict.hpp"

namespace runner {
namespace {

constexpr std::size_t most_trials_at_once = 512;
/// A run is timed again at length if it is this near to the best, and among the first few.
constexpr double leaders_margin = 1.04;
constexpr std::size_t most_leaders = 4;
constexpr int most_final_rounds = 3;

std::string journal_name(const TuningRequest& request) {
    const Job& job = request.pattern;
    const Shard shard = request.shard.value_or(Shard{});
    // A result must not be recalled by a tuning that asks for more checks than it had.
    const char* const checks[] = {"none", "false", "true", "whole"};
    return digest_of_parts({std::filesystem::absolute(job.manifest.path).lexically_normal(),
                            digest_of_batch({}, job, {}),
                            fmt::format("{}/{} {} {}", shard.index, shard.count, checks[static_cast<int>(job.checking)],
                                        job.timeout_seconds.value_or(0))});
}

/// A killed worker or a crowded GPU says nothing about the configuration.
bool is_worth_keeping(const Result& result) {
    return !result.fingerprint.empty() && !has_finding(result, Code::environment) &&
           !has_finding(result, Code::out_of_memory);
}

Job checked_whole(Job job) {
    if (job.checking == Checking::sample) job.checking = Checking::whole;
    return job;
}

class Tuning {
public:
    Tuning(const TuningRequest& request, const Listener& listener);
    Report run();

private:
    struct TuningTrial {
        Settings configuration;
        int position = 0;  ///< Among the configurations of all shards.
        bool being_recalled = false;
        std::optional<Result> result;
    };

    void choose_trials(std::vector<Settings> all);
    void try_all();
    void begin(std::size_t id, bool may_recall);
    void take(std::size_t id, Result result);
    void screen_leader_ahead();
    void publish(TuningTrial& trial);
    /// Puts the runs that are under way into the report. False if it was interrupted.
    bool take_reruns(bool only_times);
    void time_leaders_again();
    void find_winner();
    void judge_own_setting();
    void name_winner(int fastest);
    void add_remarks();

    const TuningRequest& request_;
    const Listener& listener_;
    const Clock::time_point deadline_;
    Dispatcher dispatcher_;
    Journal journal_;
    Job pattern_;
    manifest::Manifest manifest_;  ///< As it was when the tuning began.
    std::vector<TuningTrial> trials_;
    std::vector<const Settings*> reported_;  ///< The configuration of each run in the report.
    std::size_t done_ = 0, recalled_ = 0, published_ = 0;
    std::set<int> timed_at_length_;
    std::optional<double> best_us_;
    std::optional<std::size_t> leader_without_screen_;  ///< The fastest trial so far, until its screen is asked for.
    bool journal_failed_ = false;
    bool answers_for_own_setting_ = false;  ///< Of several shards, one does.
    ShardFiles shard_files_;
    Report report_{.command = "tune"};
};

// Times compare only on one GPU, so a tuning uses one. Shards spread it further.
Tuning::Tuning(const TuningRequest& request, const Listener& listener)
    : request_(request),
      listener_(listener),
      deadline_(request.most_seconds ? seconds_from_now(*request.most_seconds) : Clock::time_point::max()),
      dispatcher_(for_sweep({request.machine.device}, request.pattern.manifest),
                  std::max(request.machine.device.threads, 2)),
      journal_(journal_name(request)),
      pattern_(request.pattern) {
    pattern_.propose_fixes = pattern_.save = false;
    report_.shard = request.shard;
    FileGuard guard = request.files;
    guard.add_manifest(pattern_.manifest, false);
    if (!journal_.path().empty()) guard.add_input(journal_.path(), "the tuning");
    if (request.shard) shard_files_.add_manifest(pattern_.manifest);
    if (request.fresh) journal_.discard();
    if (listener.progress)
        dispatcher_.on_progress = [this](const Progress& now) { listener_.progress(done_, trials_.size(), now); };
}

Report Tuning::run() {
    try {
        manifest_ = manifest::load_manifest(pattern_.manifest, pattern_.overrides);
        choose_trials(search_space(pattern_, dispatcher_));
    } catch (const Error& error) {
        report_.complete = interruption() == 0;
        if (!report_.complete) return report_;
        report_.runs.push_back({.manifest = pattern_.manifest.path, .findings = {finding_of(error)}});
        listener_.result(report_.runs[0], true);
        return report_;
    }
    try_all();
    find_winner();
    judge_own_setting();

    report_.complete = interruption() == 0;
    if (report_.complete && done_ == trials_.size()) journal_.discard();
    add_remarks();
    shard_files_.record_in(report_);
    report_.rankings = rank(report_.runs);
    if (!report_.rankings.empty()) name_winner(report_.rankings[0][0]);
    return std::move(report_);
}

void Tuning::name_winner(int fastest) {
    const std::string gap = gap_in_checks(report_.runs[fastest]);
    if (gap.empty() || pattern_.checking < Checking::sample)
        report_.winner_lines = manifest_lines(manifest_, *reported_[fastest]);
    else
        report_.remarks.push_back(fmt::format("No winner is named: in the fastest configuration, {}.", gap));
}

void Tuning::add_remarks() {
    const bool unfinished = done_ < trials_.size();
    if (unfinished && report_.complete)
        report_.remarks.push_back(fmt::format("The time ran out after {} of {}.{}", done_,
                                              counted(std::ssize(trials_), "configuration"),
                                              journal_failed_ ? "" : " The same command goes on from there."));
    if (unfinished && journal_failed_)
        report_.remarks.emplace_back(
            "The journal could not be written to the cache folder, so this cannot be resumed.");
    if (recalled_ > 0)
        report_.remarks.push_back(fmt::format("Resumed: {} came from an unfinished run (--fresh starts anew).",
                                              counted(static_cast<std::int64_t>(recalled_), "result")));
}

void Tuning::choose_trials(std::vector<Settings> all) {
    for (const Settings& configuration : all)
        for (const auto& [name, value] : configuration)
            if (std::ranges::count(report_.varied, name) == 0) report_.varied.push_back(name);
    if (all.size() > request_.most_configurations || request_.most_seconds) shuffle(all, pattern_.seed);
    if (all.size() > request_.most_configurations && !request_.most_seconds) {
        report_.remarks.push_back(
            fmt::format("This is a sample: {} of {} configurations, drawn with seed {} (see --budget).",
                        request_.most_configurations, all.size(), pattern_.seed));
        all.resize(request_.most_configurations);
    }
    if (report_.shard) {  // Times of different sources must not be ranked together.
        const std::string batch = digest_of_batch({pattern_.manifest.path}, pattern_, all);
        const std::string source = read_file(manifest_.resolve(manifest_.source)).value_or("");
        report_.shard->whole = digest(digest(batch) + pattern_.manifest.digest + digest(source));
    }
    const Shard shard = request_.shard.value_or(Shard{});
    // It falls to the shard that tries it anyway, or else to the first.
    const auto own = std::ranges::find_if(all, [&](const Settings& each) { return is_own_setting(manifest_, each); });
    const std::ptrdiff_t own_position = own == all.end() ? 0 : own - all.begin();
    answers_for_own_setting_ = own_position % shard.count == shard.index;
    for (int position = shard.index; position < std::ssize(all); position += shard.count)
        trials_.push_back({std::move(all[position]), position});
}

void Tuning::try_all() {
    dispatcher_.before_run = [this](Job& job) { job.time_to_beat_us = best_us_; };
    for (std::size_t begun = 0; done_ < trials_.size();) {
        while (begun < trials_.size() && dispatcher_.outstanding() < most_trials_at_once) begin(begun++, true);
        // However short the budget, each run gets one step further.
        auto outcome = dispatcher_.next(done_ > recalled_ ? deadline_ : Clock::time_point::max());
        if (!outcome) break;
        take(outcome->id, std::move(outcome->result));
        screen_leader_ahead();
        for (; published_ < trials_.size() && trials_[published_].result; ++published_) publish(trials_[published_]);
        if (done_ > recalled_ && Clock::now() >= deadline_) break;
    }
    dispatcher_.before_run = nullptr;
    if (interruption() == 0 && dispatcher_.outstanding() > 0) dispatcher_.cancel();
    for (TuningTrial& trial : std::span(trials_).subspan(published_))
        if (trial.result) publish(trial);
}

void Tuning::begin(std::size_t id, bool may_recall) {
    TuningTrial& trial = trials_[id];
    Job job = with_settings(pattern_, trial.configuration);
    // A check gives today's fingerprint, from the compile cache and without a launch.
    trial.being_recalled = may_recall && journal_.has(key_of(trial.configuration));
    job.mode = trial.being_recalled ? Mode::check : Mode::rank;
    dispatcher_.submit(id, std::move(job));
}

void Tuning::take(std::size_t id, Result result) {
    TuningTrial& trial = trials_[id];
    const std::string key = key_of(trial.configuration);
    if (trial.being_recalled) {
        trial.result = journal_.recall(key, result.fingerprint, dispatcher_.gpu_name());
        if (!trial.result) return begin(id, false);
        trial.result->kernel_output.clear();
        trial.result->remarks.emplace_back("Resumed: this result comes from an unfinished run.");
        ++recalled_;
    } else {
        if (is_worth_keeping(result) && !journal_.record(key, dispatcher_.gpu_name(), result)) journal_failed_ = true;
        trial.result = std::move(result);
    }
    ++done_;
    if (!can_be_ranked(*trial.result)) return;
    const double time = trial.result->timing->warm.median_us;
    if (best_us_ && *best_us_ <= time) return;
    best_us_ = time;
    leader_without_screen_ = id;
}

/// The winner will be checked whole. Cores fall idle near the end, and one can assemble its screen meanwhile.
void Tuning::screen_leader_ahead() {
    if (!leader_without_screen_ || pattern_.checking != Checking::sample) return;
    const Settings& configuration = trials_[*leader_without_screen_].configuration;
    if (dispatcher_.compile_ahead(checked_whole(with_settings(pattern_, configuration))))
        leader_without_screen_.reset();
}

void Tuning::publish(TuningTrial& trial) {
    Result& run = report_.runs.emplace_back(std::move(*trial.result));
    if (report_.shard) report_.shard->positions.push_back(trial.position);
    reported_.push_back(&trial.configuration);
    listener_.result(run, trial.configuration.empty());
}

bool Tuning::take_reruns(bool only_times) {
    while (dispatcher_.outstanding() > 0) {
        auto outcome = dispatcher_.next();
        if (!outcome) return false;
        Result& run = report_.runs[outcome->id];
        Result& rerun = outcome->result;
        if (!can_be_ranked(rerun) || rerun.fingerprint != run.fingerprint) {
            run = std::move(rerun);  // It passed once by luck, or its files have changed.
            listener_.result(run, false);
        } else if (only_times) {
            run.timing = rerun.timing;
        } else {
            rerun.timing = run.timing;
            run = std::move(rerun);
        }
    }
    return true;
}

void Tuning::time_leaders_again() {
    for (int round = 0; round < most_final_rounds; ++round) {
        const auto rankings = rank(report_.runs);
        if (rankings.empty() || timed_at_length_.contains(rankings[0][0])) return;
        const auto time_of = [&](int index) { return report_.runs[index].timing->warm.median_us; };
        const std::vector<int>& order = rankings[0];
        for (const int index : std::span(order).first(std::min(order.size(), most_leaders))) {
            if (time_of(index) > time_of(order[0]) * leaders_margin || !timed_at_length_.insert(index).second) continue;
            Job job = with_settings(pattern_, *reported_[index]);
            job.at_length = true;
            job.checking = std::min(job.checking, Checking::only_on_cpu);
            dispatcher_.submit_prepared(index, std::move(job));
        }
        if (!take_reruns(true)) return;
    }
}

/// The fastest is checked whole, and gives way to the next if it has a fault outside its sample.
void Tuning::find_winner() {
    std::set<int> checked;
    while (interruption() == 0) {
        time_leaders_again();
        const auto rankings = rank(report_.runs);
        if (pattern_.checking != Checking::sample || rankings.empty() || !checked.insert(rankings[0][0]).second) return;
        const int fastest = rankings[0][0];
        if (gap_in_checks(report_.runs[fastest]).empty()) return;
        dispatcher_.submit_prepared(fastest, checked_whole(with_settings(pattern_, *reported_[fastest])));
        take_reruns(false);
    }
}

void Tuning::judge_own_setting() {
    if (!answers_for_own_setting_ || interruption() != 0) return;
    if (!report_.shard && is_tuning_without_pass(report_)) return;  // It fails anyway, and its runs say why.
    const auto tried =
        std::ranges::find_if(reported_, [&](const Settings* each) { return is_own_setting(manifest_, *each); });
    std::optional<Finding> failure;
    if (tried != reported_.end()) {
        failure = failure_of_own_setting(report_.runs[tried - reported_.begin()]);
    } else {  // It lies outside the space, or the budget passed it over.
        Job job = pattern_;
        job.mode = Mode::run;
        dispatcher_.submit(0, checked_whole(std::move(job)));
        if (const auto finished = dispatcher_.next()) failure = failure_of_own_setting(finished->result);
    }
    if (failure) report_.findings.push_back(std::move(*failure));
}

}  // namespace

Report run_tuning(const TuningRequest& request, const Listener& listener) { return Tuning(request, listener).run(); }

}  // namespace runner
