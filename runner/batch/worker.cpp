#include "batch/worker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/temporary.hpp"
#include "job/job_message.hpp"
#include "launch/target_fields.hpp"
#include "result/report.hpp"

namespace runner {
namespace {

constexpr double default_silence_limit_seconds = 600;
constexpr std::size_t most_printed = 1 << 16;

/// Waits for the process's end, and leaves it to be reaped.
bool was_killed(pid_t process) {
    siginfo_t status{};
    TEMP_FAILURE_RETRY(waitid(P_PID, process, &status, WEXITED | WNOWAIT));
    return status.si_code == CLD_KILLED && status.si_status == SIGKILL;
}

}  // namespace

WorkerProcess::WorkerProcess(const WorkerRole& role) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        throw Error(Code::environment, fmt::format("cannot start a process: {}", std::strerror(errno)));
    output_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    fcntl(output_.get(), F_SETFL, O_NONBLOCK);
    child_ = std::make_unique<Child>([&](Channel& parent) { serve_jobs(role, parent, theirs.get()); });
}

WorkerProcess::~WorkerProcess() {
    kill();
    const bool ended_in_job = busy() || state_ == WorkerState::died || state_ == WorkerState::hung;
    if (!ended_in_job) return;
    // The host compiler may have been at work.
    child_->wait();
    remove_leftovers(system_temporary_folder());
}

void WorkerProcess::start(Task task) {
    task_ = std::move(task);
    started_ = Clock::now();
    note_progress({.stage = "starting"});
    child_->channel().send(to_message(task_->job));  // If it is dead, collect() finds the channel closed.
}

void WorkerProcess::expect(std::vector<pollfd>& descriptors, Clock::time_point& deadline) {
    slot_ = descriptors.size();
    descriptors.push_back({child_->channel().descriptor(), POLLIN});
    descriptors.push_back({output_.get(), POLLIN});
    if (busy()) deadline = std::min(deadline, hung_at_);
}

std::optional<WorkerProcess::Finished> WorkerProcess::collect(const std::vector<pollfd>& descriptors) {
    const auto slot = std::exchange(slot_, std::nullopt);
    if (!slot) return std::nullopt;
    if (descriptors[*slot + 1].revents != 0) read_output();
    if (descriptors[*slot].revents == 0) {
        if (!busy() || Clock::now() < hung_at_) return std::nullopt;
        state_ = WorkerState::hung;
        kill();
        const double limit = progress_.silence_limit_seconds.value_or(default_silence_limit_seconds);
        return finish_without_result(fmt::format("gave no sign of life for {:g} s", limit), true);
    }

    const auto message = child_->channel().receive();
    if (!message) {
        state_ = WorkerState::died;
        kill();
        // Nothing that a job runs ends in SIGKILL. That comes from outside, such as when memory runs out.
        const bool may_blame = !was_killed(child_->id());
        const std::string fate = child_->wait();
        if (!busy()) return std::nullopt;
        return finish_without_result(fate, may_blame);
    }
    const std::string text = message->substr(1);
    switch (static_cast<Reply>(message->front())) {
        case Reply::gpus: gpus_ = Archive::unpack<std::vector<Target>>(text); break;
        case Reply::progress: note_progress(progress_from_json(text)); break;
        case Reply::preparation:
            task_->job.prepared = preparation_from_message(text);
            return finish(result_before_run(task_->job));
        case Reply::scouted: return finish({});
        case Reply::result_without_gpu: lacks_gpu_ = true; return finish(result_from_json(text));
        case Reply::last_result: state_ = WorkerState::device_lost; [[fallthrough]];
        case Reply::result: return finish(result_from_json(text));
    }
    return std::nullopt;
}

void WorkerProcess::read_output() {
    char piece[1 << 16];  // All that a pipe holds.
    const ssize_t count = read(output_.get(), piece, sizeof piece);
    if (count == 0) output_ = Descriptor();
    if (count <= 0 || printed_.size() > most_printed) return;
    printed_.append(piece, count);
    if (printed_.size() > most_printed) printed_.replace(most_printed, std::string::npos, "\n[more output was cut]\n");
}

void WorkerProcess::note_progress(Progress progress) {
    progress_ = std::move(progress);
    hung_at_ = seconds_from_now(progress_.silence_limit_seconds.value_or(default_silence_limit_seconds));
}

WorkerProcess::Finished WorkerProcess::finish(Result result) {
    read_output();
    result.kernel_output += std::exchange(printed_, {});
    result.manifest_text = task_->job.manifest.text;
    return {std::exchange(task_, std::nullopt).value(), std::move(result)};
}

WorkerProcess::Finished WorkerProcess::finish_without_result(const std::string& fate, bool may_blame) {
    const Job& job = task_->job;
    Result result = result_before_run(job);
    if (may_blame && progress_.blame) {
        result.findings.push_back(*progress_.blame);
        result.findings.back().notes.push_back({.message = "its process " + fate});
    } else {
        result.findings.push_back(
            {.code = Code::environment,
             .message = fmt::format("the worker process {} while {}, so there is no verdict", fate, progress_.stage),
             .location = {job.manifest.path},
             .help = may_blame ? "" : "the system kills a process when memory runs out; try a smaller size or --jobs"});
    }
    result.status = status_of(result.findings, Status::error);
    result.seconds = seconds_since(started_);
    return finish(std::move(result));
}

void WorkerProcess::kill() {
    if (child_->id() > 0) killpg(child_->id(), SIGKILL);
    child_->kill();  // It may not have made its group yet.
}

bool WorkerProcess::ended() const {
    siginfo_t status{};
    return child_->id() == 0 || waitid(P_PID, child_->id(), &status, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           status.si_pid != 0;
}

void WorkerProcess::abandon() {
    kill();
    child_->abandon();
}

}  // namespace runner
