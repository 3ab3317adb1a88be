#include "batch/watch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "batch/file_watcher.hpp"
#include "batch/manifest_list.hpp"

namespace runner {
namespace {

/// How long a file that is half written or gone is given to become whole. A finished save waits for nothing.
constexpr double grace_seconds = 0.25;
/// A stale run is ended once it is this old. Ending a younger one would cost more: a new worker starts the driver.
constexpr double stale_seconds = 0.3;

bool is_within(const Path& path, const Path& place) {
    return std::mismatch(place.begin(), place.end(), path.begin(), path.end()).first == place.end();
}

/// By the coarse clock, which is the one that stamps files.
std::pair<std::time_t, long> file_clock() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return {now.tv_sec, now.tv_nsec};
}

bool changed_since(const Path& path, std::pair<std::time_t, long> moment) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >= moment;
}

class Watch {
public:
    Watch(const SuiteRequest& request, const WatchListener& listener);
    void run();

private:
    struct Subject {
        std::set<Path> inputs;
        bool inputs_known = false;  ///< It has compiled, so its source and headers are among them.
        bool stale = true;
        std::map<Path, Clock::time_point> unsettled;  ///< Inputs that are being written, and until when to wait.
        std::vector<Result> runs;
        std::map<std::size_t, double> last_pass_us;  ///< For each of its sizes.

        Clock::time_point due() const;
    };
    /// The manifest that is being run.
    struct Round {
        Path manifest;
        std::deque<Job> jobs;
        bool surveying = false;  ///< The first job only finds the inputs, for a save to be seen even during a hang.
        std::vector<Result> runs;
        std::set<Path> inputs;
        Clock::time_point ends_if_stale = seconds_from_now(stale_seconds);
        std::pair<std::time_t, long> began = file_clock();
    };

    void list_subjects();
    void take_changes();
    Clock::time_point begin_round();
    void take(Result result);
    void end_round();
    void add_input(Subject& subject, const Path& file);
    void announce_idle();

    const SuiteRequest& request_;
    const WatchListener& listener_;
    Dispatcher dispatcher_;
    FileWatcher files_;
    std::set<Path> folders_;
    std::map<Path, Subject> subjects_;
    std::optional<Round> round_;
    bool has_news_ = true;
};

Clock::time_point Watch::Subject::due() const {
    Clock::time_point latest;
    for (const auto& [path, until] : unsettled) latest = std::max(latest, until);
    return stale ? latest : Clock::time_point::max();
}

Watch::Watch(const SuiteRequest& request, const WatchListener& listener)
    : request_(request), listener_(listener), dispatcher_(request.machine, 1) {
    dispatcher_.on_progress = listener.progress;
}

void Watch::run() {
    list_subjects();
    while (interruption() == 0) {
        Clock::time_point deadline = round_ ? Clock::time_point::max() : begin_round();
        if (round_) deadline = subjects_.at(round_->manifest).stale ? round_->ends_if_stale : Clock::time_point::max();
        if (!round_ && deadline == Clock::time_point::max()) announce_idle();

        auto outcome = dispatcher_.next(deadline, files_.descriptor());
        take_changes();
        if (!round_) continue;
        if (outcome) take(std::move(outcome->result));
        if (round_ && subjects_.at(round_->manifest).stale && Clock::now() >= round_->ends_if_stale) {
            dispatcher_.cancel();
            round_.reset();
        }
    }
}

void Watch::list_subjects() {
    ManifestList list;
    // A folder's first manifest may arrive before its watch is set, so list until no folder is new.
    for (std::set<Path> watched;;) {
        list = list_manifests(request_.paths, request_.filters);
        folders_.clear();
        for (const Path& folder : list.folders) folders_.insert(std::filesystem::weakly_canonical(folder));
        if (folders_ == watched) break;
        for (const Path& folder : folders_) files_.watch_folder(folder);
        watched = folders_;
    }
    const std::set<Path> manifests(list.manifests.begin(), list.manifests.end());
    if (round_ && !manifests.contains(round_->manifest)) {
        dispatcher_.cancel();
        round_.reset();
    }
    if (std::erase_if(subjects_, [&](const auto& entry) { return !manifests.contains(entry.first); }) > 0)
        has_news_ = true;
    for (const Path& manifest : manifests)
        if (const auto [entry, is_new] = subjects_.try_emplace(manifest); is_new)
            for (const Path& name : FileWatcher::names_of(manifest)) entry->second.inputs.insert(name);
}

void Watch::take_changes() {
    const auto changes = files_.read_changes();
    const bool new_list = std::ranges::any_of(changes, [&](const FileWatcher::Change& change) {
        std::error_code ignored;
        return !folders_.empty() && (is_manifest_name(change.path) || folders_.contains(change.path) ||
                                     std::filesystem::is_directory(change.path, ignored));
    });
    if (new_list) list_subjects();
    for (const auto& [path, whole] : changes) {
        for (auto& [manifest, subject] : subjects_) {
            const auto input = subject.inputs.lower_bound(path);  // What lies within a folder sorts right after it.
            if (input == subject.inputs.end() || !is_within(*input, path)) continue;
            subject.stale = true;
            subject.unsettled[path] = whole ? Clock::now() : seconds_from_now(grace_seconds);
        }
    }
}

/// Returns when to try again if it began none.
Clock::time_point Watch::begin_round() {
    const auto next = std::ranges::min_element(subjects_, {}, [](const auto& entry) { return entry.second.due(); });
    if (next == subjects_.end()) return Clock::time_point::max();
    auto& [manifest, subject] = *next;
    if (subject.due() > Clock::now()) return subject.due();

    subject.stale = false;
    subject.unsettled.clear();
    for (const Path& input : subject.inputs) files_.watch_folder(input.parent_path());  // Its folder may be a new one.
    const Case next_case = case_of(manifest, request_.pattern);
    round_ = Round{manifest, {next_case.jobs.begin(), next_case.jobs.end()}, !subject.inputs_known};
    if (round_->surveying) {
        Job survey = round_->jobs[0];
        survey.mode = Mode::check;
        survey.propose_fixes = false;
        round_->jobs.push_front(std::move(survey));
    }
    dispatcher_.submit(0, round_->jobs[0]);
    return Clock::now();
}

void Watch::take(Result result) {
    Subject& subject = subjects_.at(round_->manifest);
    for (const std::string& input : result.inputs) add_input(subject, input);
    subject.inputs_known = result.status != Status::error;
    round_->jobs.pop_front();
    const bool was_survey = std::exchange(round_->surveying, false);
    if (was_survey && result.status == Status::error && round_->jobs.size() == 1) round_->jobs.clear();
    if (!was_survey || round_->jobs.empty()) round_->runs.push_back(std::move(result));

    if (subject.stale)  // The verdict is on files that have changed since, or were half written.
        round_.reset();
    else if (round_->jobs.empty())
        end_round();
    else
        dispatcher_.submit(0, round_->jobs[0]);
    dispatcher_.stand_by();
}

void Watch::end_round() {
    Subject& subject = subjects_.at(round_->manifest);
    subject.runs = std::move(round_->runs);
    if (subject.inputs_known && !round_->inputs.empty()) {  // Forget the files that it no longer reads.
        add_input(subject, round_->manifest);
        subject.inputs = std::move(round_->inputs);
    }
    round_.reset();
    has_news_ = true;
    for (std::size_t size = 0; size < subject.runs.size(); ++size) {
        const Result& run = subject.runs[size];
        std::optional<double> earlier_us;
        if (run.status == Status::pass && run.timing) {
            if (subject.last_pass_us.contains(size)) earlier_us = subject.last_pass_us[size];
            subject.last_pass_us[size] = run.timing->warm.median_us;
        }
        listener_.result(run, subject.runs.size() == 1, earlier_us);
    }
}

/// For the manifest that is being run.
void Watch::add_input(Subject& subject, const Path& file) {
    for (const Path& name : FileWatcher::names_of(file)) {
        round_->inputs.insert(name);
        if (!subject.inputs.insert(name).second) continue;
        files_.watch_folder(name.parent_path());
        if (changed_since(name, round_->began)) subject.stale = true;  // It was saved before we watched it.
    }
}

void Watch::announce_idle() {
    if (!std::exchange(has_news_, false)) return;
    Report latest;
    for (const auto& [manifest, subject] : subjects_)
        latest.runs.insert(latest.runs.end(), subject.runs.begin(), subject.runs.end());
    listener_.idle(latest);
}

}  // namespace

void watch(const SuiteRequest& request, const WatchListener& listener) { Watch(request, listener).run(); }

}  // namespace runner
