#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "batch/interrupt.hpp"
#include "batch/worker_main.hpp"

namespace runner {

struct Task {
    std::size_t id = 0;
    Job job;
};

/// The parent's hold on a process that does one job at a time. Whatever becomes of it, a job that it took has a result.
class Worker {
public:
    enum class State {
        alive,
        device_lost,  ///< It reported its job, and can take no other.
        died,
        hung,
    };
    struct Finished {
        Task task;
        Result result;
    };

    explicit Worker(const WorkerRole& role);
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    void start(Task task);
    /// Adds what to wait for, and brings the deadline forward to when it would count as hung.
    void expect(std::vector<pollfd>& descriptors, Clock::time_point& deadline);
    /// Takes in what `descriptors` show to have arrived.
    std::optional<Finished> collect(const std::vector<pollfd>& descriptors);

    State state() const { return state_; }
    bool busy() const { return task_.has_value(); }
    const Progress& progress() const { return progress_; }
    /// Once it has said, if its role is to.
    const std::optional<std::vector<std::string>>& gpus() const { return gpus_; }

    void kill();
    /// Whether a killed worker is gone, so that destroying this object does not wait.
    bool ended() const;
    /// Kills it and lets it go without waiting.
    void abandon();

private:
    void read_output();
    void note_progress(Progress progress);
    Finished finish(Result result);
    Finished finish_without_result(const std::string& fate, bool may_blame);

    std::unique_ptr<Child> child_;
    Descriptor output_;
    std::optional<std::size_t> slot_;  ///< Of its channel among the descriptors. Its output is next.
    State state_ = State::alive;
    std::optional<Task> task_;
    Progress progress_;
    Clock::time_point started_, hung_at_;
    std::string printed_;
    std::optional<std::vector<std::string>> gpus_;
};

}  // namespace runner
