#include "batch/watch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>

#include "base/file_identity.hpp"
#include "base/lists.hpp"
#include "batch/case.hpp"
#include "batch/file_watcher.hpp"
#include "batch/manifest_list.hpp"
#include "result/strict.hpp"

namespace runner {
namespace {

/// How long a file that is half written or gone is given to become whole. A finished save waits for nothing.
constexpr double grace_seconds = 0.25;
/// A stale run is ended once it is this old. Ending a younger one would cost more: a new worker starts the driver.
constexpr double stale_seconds = 0.3;

/// Whether one of the paths is `place`, or lies below it.
bool any_within(const std::set<Path>& paths, const Path& place) {
    const auto next = paths.lower_bound(place);  // What lies within a folder sorts right after it.
    return next != paths.end() && is_within(*next, place);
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

class WatchSession {
public:
    WatchSession(const SuiteRequest& request, const WatchListener& listener);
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

    std::vector<Path> names_of(const Path& file) const { return FileWatcher::names_of(working_folder_ / file); }
    void return_to_working_folder();
    ManifestList list_and_watch();
    void list_subjects();
    bool may_change_list(const FileChange& change) const;
    std::optional<Finding> refusal_of_writes(const ManifestFile& file);
    void take_changes();
    Clock::time_point begin_round();
    void submit_next_job();
    void take(Result result);
    void end_round();
    void add_input(Subject& subject, const Path& file);
    void announce_idle();

    const SuiteRequest& request_;
    const WatchListener& listener_;
    Dispatcher dispatcher_;
    FileWatcher files_;
    const Path working_folder_ = std::filesystem::current_path();
    std::set<Path> named_folders_;  ///< The operands that were folders at the start. They may go and come back.
    std::set<Path> folders_;        ///< Every folder that was searched.
    std::set<Path> ways_in_;        ///< The operands and the links, with their targets.
    std::vector<Finding> list_findings_;
    std::vector<std::string> list_remarks_;
    FileGuard last_guard_;  ///< Of the latest round that saved.
    std::map<Path, Subject> subjects_;
    std::optional<Round> round_;
    bool has_news_ = true;
};

Clock::time_point WatchSession::Subject::due() const {
    Clock::time_point latest;
    for (const auto& [path, until] : unsettled) latest = std::max(latest, until);
    return stale ? latest : Clock::time_point::max();
}

WatchSession::WatchSession(const SuiteRequest& request, const WatchListener& listener)
    : request_(request), listener_(listener), dispatcher_(request.machine, 1) {
    dispatcher_.on_progress = listener.progress;
    for (const Path& path : request.paths)
        if (std::filesystem::is_directory(path)) named_folders_.insert(path);
}

void WatchSession::run() {
    list_subjects();
    // A report that would replace an input is refused at once, as by any command.
    if (FileGuard guard = request_.files; guard.has_reports())
        for (const auto& [manifest, subject] : subjects_) guard.add_manifest(ManifestFile(manifest), true);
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
    dispatcher_.end_workers();
    last_guard_.remove_leftovers_of_saves();
}

/// If the working folder was made anew, this process and its worker are still in the old one.
void WatchSession::return_to_working_folder() {
    if (file_identity(".") == file_identity(working_folder_) || chdir(working_folder_.c_str()) != 0) return;
    dispatcher_.end_workers();
    round_.reset();
    for (auto& [manifest, subject] : subjects_) subject.stale = true;
}

ManifestList WatchSession::list_and_watch() {
    // A manifest may arrive before its folder's watch is set, so list until nothing is new.
    for (bool first = true;; first = false) {
        for (const Path& path : ways_in_) {
            files_.watch_folder(path.parent_path());
            files_.watch_way_to(path);
        }
        for (const Path& folder : folders_) files_.watch_folder(folder);
        return_to_working_folder();
        std::vector<Path> present = request_.paths;
        std::erase_if(present, [&](const Path& path) {
            return named_folders_.contains(path) && file_stamp(working_folder_ / path).empty();
        });
        ManifestList list = list_manifests(present, request_.filters);

        std::set<Path> folders, ways_in;
        for (const Path& folder : list.folders) folders.insert(resolved_path(working_folder_ / folder));
        append(list.links, request_.paths);
        for (const Path& path : list.links)
            for (const Path& name : names_of(path)) ways_in.insert(name);
        // A folder that was made anew has its old name and no watch, so one turn is never enough.
        if (!first && folders == folders_ && ways_in == ways_in_) return list;
        folders_ = std::move(folders);
        ways_in_ = std::move(ways_in);
    }
}

void WatchSession::list_subjects() {
    const ManifestList list = list_and_watch();
    list_findings_ = list.findings;
    list_remarks_ = list.remarks;
    const std::set<Path> manifests(list.manifests.begin(), list.manifests.end());
    if (round_ && !manifests.contains(round_->manifest)) {
        dispatcher_.cancel();
        round_.reset();
    }
    if (std::erase_if(subjects_, [&](const auto& entry) { return !manifests.contains(entry.first); }) > 0)
        has_news_ = true;
    for (const Path& manifest : manifests) {
        Subject& subject = subjects_[manifest];
        for (const Path& name : names_of(manifest))
            if (subject.inputs.insert(name).second) subject.stale = true;  // It is new, or a link leads elsewhere now.
    }
}

bool WatchSession::may_change_list(const FileChange& change) const {
    if (any_within(ways_in_, change.path) || any_within(folders_, change.path)) return true;
    if (!folders_.contains(change.path.parent_path())) return false;
    std::error_code ignored;
    return is_manifest_name(change.path) || std::filesystem::is_directory(change.path, ignored) ||
           std::filesystem::is_symlink(change.path, ignored);
}

void WatchSession::take_changes() {
    const auto changes = files_.read_changes();
    if (std::ranges::any_of(changes, [&](const FileChange& change) { return may_change_list(change); }))
        list_subjects();
    for (const auto& [path, whole] : changes) {
        for (auto& [manifest, subject] : subjects_) {
            if (!any_within(subject.inputs, path)) continue;
            subject.stale = true;
            subject.unsettled[path] = whole ? Clock::now() : seconds_from_now(grace_seconds);
        }
    }
}

/// Any manifest may have been edited since the last round, so the files are checked anew.
std::optional<Finding> WatchSession::refusal_of_writes(const ManifestFile& file) {
    if (!FileGuard::has_saves(file)) return std::nullopt;
    last_guard_.remove_leftovers_of_saves();
    last_guard_ = request_.files;
    try {
        for (const auto& [manifest, subject] : subjects_)
            last_guard_.add_manifest(manifest == file.path ? file : ManifestFile(manifest), true);
        return last_guard_.refusal_of_saves(file, request_.pattern, request_.machine.device.threads);
    } catch (const Error& error) {
        return finding_of(error);
    }
}

/// Returns when to try again if it began none.
Clock::time_point WatchSession::begin_round() {
    const auto next = std::ranges::min_element(subjects_, {}, [](const auto& entry) { return entry.second.due(); });
    if (next == subjects_.end()) return Clock::time_point::max();
    auto& [manifest, subject] = *next;
    if (subject.due() > Clock::now()) return subject.due();

    subject.stale = false;
    subject.unsettled.clear();
    for (const Path& input : subject.inputs) files_.watch_folder(input.parent_path());  // Its folder may be a new one.
    const ManifestFile file(manifest);
    Case next_case = case_of(file, request_.pattern);
    round_ = Round{.manifest = manifest, .surveying = !subject.inputs_known};
    if (const auto refusal = refusal_of_writes(file)) {
        next_case.jobs.back().manifest.refusal = refusal;
        for (const auto& [other, ignored] : subjects_) add_input(subject, other);  // The cure may be an edit there.
    }
    round_->jobs.assign(next_case.jobs.begin(), next_case.jobs.end());
    if (round_->surveying) {
        Job survey = round_->jobs[0];
        survey.mode = Mode::check;
        survey.propose_fixes = false;
        round_->jobs.push_front(std::move(survey));
    }
    submit_next_job();
    return Clock::now();
}

void WatchSession::submit_next_job() {
    dispatcher_.submit(0, round_->jobs[0]);
    dispatcher_.send_scout(round_->jobs[0]);
}

void WatchSession::take(Result result) {
    Subject& subject = subjects_.at(round_->manifest);
    for (const std::string& input : result.inputs) add_input(subject, input);
    subject.inputs_known = result.status != Status::error;
    if (request_.strict) judge_strictly(result);
    round_->jobs.pop_front();
    const bool was_survey = std::exchange(round_->surveying, false);
    if (was_survey && result.status == Status::error && round_->jobs.size() == 1) round_->jobs.clear();
    if (!was_survey || round_->jobs.empty()) round_->runs.push_back(std::move(result));

    if (subject.stale)  // The verdict is on files that have changed since, or were half written.
        round_.reset();
    else if (round_->jobs.empty())
        end_round();
    else
        submit_next_job();
    dispatcher_.stand_by();
}

void WatchSession::end_round() {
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
void WatchSession::add_input(Subject& subject, const Path& file) {
    for (const Path& name : names_of(file)) {
        round_->inputs.insert(name);
        if (!subject.inputs.insert(name).second) continue;
        files_.watch_folder(name.parent_path());
        if (changed_since(name, round_->began)) subject.stale = true;  // It was saved before we watched it.
    }
}

void WatchSession::announce_idle() {
    if (!std::exchange(has_news_, false)) return;
    Report latest{.findings = list_findings_, .remarks = list_remarks_};
    for (const auto& [manifest, subject] : subjects_)
        latest.runs.insert(latest.runs.end(), subject.runs.begin(), subject.runs.end());
    listener_.idle(latest);
}

}  // namespace

void watch(const SuiteRequest& request, const WatchListener& listener) { WatchSession(request, listener).run(); }

}  // namespace runner
