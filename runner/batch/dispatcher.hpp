#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "batch/worker.hpp"

namespace runner {

/// What a batch may use.
struct Machine {
    DeviceChoice device;     ///< Its `threads` are the cores for the whole batch.
    bool every_gpu = false;  ///< All that are of its model, not only `device.gpu`.
    bool one_lane = false;   ///< One worker runs all jobs, on all cores. A pool may still compile for its GPU.
};

/// The machine for many jobs of one manifest. If that may call Python, one interpreter is to serve them all.
Machine for_sweep(Machine machine, const ManifestFile& manifest);

struct FinishedJob {
    std::size_t id = 0;  ///< As it was submitted.
    Result result;
};

/// Spreads jobs over worker processes. On GPUs, a pool compiles ahead of one worker for each; on the CPU, workers share
/// the cores. It calls no CUDA itself, and runs on its caller's thread, inside next().
class Dispatcher {
public:
    /// Starts the first worker. `width` is the most jobs to work on at once; at 1 there is no pool.
    Dispatcher(const Machine& machine, std::size_t width);
    ~Dispatcher();

    void submit(std::size_t id, Job job);
    /// For a job that has been compiled before.
    void submit_prepared(std::size_t id, Job job);
    /// Has another process begin on the screens of a job that was just submitted, if it is for a GPU and a core is
    /// free.
    void send_scout(Job job);
    /// Has the pool compile for a job that may be submitted later. False if the pool has other work.
    bool compile_ahead(Job job);
    /// Works until a job ends. Nothing at the deadline, on an interrupt, or when the descriptor `wake` can be read.
    std::optional<FinishedJob> next(Clock::time_point deadline = Clock::time_point::max(), int wake = -1);
    /// Drops every job, and ends those that run.
    void cancel();
    /// The same, and ends the idle workers too. The next job gets a new one.
    void end_workers();
    /// Starts a worker in place of a lost one now, for a job that is yet to come.
    void stand_by();

    std::size_t outstanding() const { return outstanding_; }
    /// The first GPU in use, once a job has run. Nothing on the CPU.
    const std::optional<Target>& gpu() const { return gpu_; }
    std::string gpu_name() const { return gpu_ ? gpu_->name : ""; }
    /// On the GPUs that were left out.
    const std::vector<std::string>& remarks() const { return remarks_; }

    /// Gets a last look at each job on its way to a device.
    std::function<void(Job&)> before_run;
    /// Called often while next() waits, with what the first device is doing.
    ProgressCallback on_progress;

private:
    using Workers = std::deque<std::unique_ptr<WorkerProcess>>;
    /// One device, or one share of the cores.
    struct Lane {
        DeviceChoice device;
        Workers workers;  ///< The first takes the jobs. The others are spares, whose driver starts in the meantime.
        std::size_t spares = 0;
        bool is_closed = false;  ///< Its GPU could not be opened.
    };

    void add_cpu_lanes();
    void learn_gpus(const std::vector<Target>& gpus);
    void add_worker(Lane& lane);
    void hand_out();
    void collect(const std::vector<pollfd>& descriptors);
    void collect_from(Lane& lane, const std::vector<pollfd>& descriptors);
    void take_prepared(WorkerProcess::Finished finished, WorkerState state);
    void replace_first(Lane& lane, bool wait);
    void for_each_worker(const std::function<void(WorkerProcess&)>& visit);

    Machine machine_;
    std::size_t width_;
    bool pooled_ = false;  ///< Jobs pass through the preparers.
    bool used_gpu_ = false, gpus_known_ = false;
    std::optional<Target> gpu_;
    bool has_exclusive_gpu_ = false;
    std::vector<std::string> remarks_;
    std::deque<Lane> lanes_;
    Workers preparers_, dying_;
    std::unique_ptr<WorkerProcess> scout_;
    std::deque<Task> fresh_, ready_;
    std::deque<FinishedJob> outcomes_;
    std::size_t outstanding_ = 0;
};

}  // namespace runner
