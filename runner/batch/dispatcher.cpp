#include "batch/dispatcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "device/gpu/gpu_list.hpp"
#include "job/job_options.hpp"
#include "plugin/search.hpp"

namespace runner {
namespace {

/// How far the pool may run ahead of the GPUs. It bounds memory, and must outlast the driver's start.
constexpr std::size_t most_ready = 256;
/// Each holds a context's worth of device memory.
constexpr std::size_t most_spares = 3;
constexpr double progress_interval_seconds = 0.1;
/// For a task whose only purpose is to fill the compile cache.
constexpr std::size_t unwanted_id = std::numeric_limits<std::size_t>::max();

/// Two of one model differ a little in their memory, by what the driver holds back.
bool is_same_model(const Target& a, const Target& b) {
    return a.name == b.name && a.sm_count == b.sm_count &&
           std::abs(a.memory_bytes - b.memory_bytes) <= a.memory_bytes / 32;
}

}  // namespace

Machine for_sweep(Machine machine, const ManifestFile& manifest) {
    machine.one_lane = manifest.text && may_call_python(*manifest.text, manifest.path.parent_path());
    machine.every_gpu = machine.every_gpu && !machine.one_lane;
    return machine;
}

Dispatcher::Dispatcher(const Machine& machine, std::size_t width) : machine_(machine), width_(width) {
    const DeviceChoice::Kind kind = machine.device.kind;
    pooled_ = width > 1 && kind != DeviceChoice::Kind::cpu && driver_installed();
    if (width > 1 && !pooled_)
        add_cpu_lanes();
    else
        lanes_.push_back({machine.device});
    add_worker(lanes_[0]);
}

Dispatcher::~Dispatcher() {
    // The driver takes longer to tear a context down than most jobs take, and nobody need wait for that. After Ctrl-C,
    // though, no process may be left, and the next command needs an exclusive GPU to be free.
    const bool wait = !used_gpu_ || has_exclusive_gpu_ || interruption() != 0;
    for_each_worker([&](WorkerProcess& worker) { wait ? worker.kill() : worker.abandon(); });
    if (!wait)
        for (const auto& worker : dying_) worker->abandon();
}

void Dispatcher::add_cpu_lanes() {
    const std::size_t cores = machine_.device.threads, count = machine_.one_lane ? 1 : std::min(cores, width_);
    DeviceChoice share = machine_.device;
    share.threads = static_cast<int>(cores / count);
    while (lanes_.size() < count) lanes_.push_back({share});
}

void Dispatcher::add_worker(Lane& lane) {
    const bool lists_gpus = !gpus_known_ && lane.device.kind != DeviceChoice::Kind::cpu && driver_installed();
    lane.workers.push_back(std::make_unique<WorkerProcess>(WorkerRole{lane.device, lists_gpus}));
}

void Dispatcher::learn_gpus(const std::vector<Target>& gpus) {
    gpus_known_ = true;
    if (gpus.empty()) {  // A driver without a GPU.
        pooled_ = false;
        add_cpu_lanes();
        return;
    }
    const int first = machine_.device.gpu;
    if (first >= std::ssize(gpus)) return;
    gpu_ = gpus[first];
    has_exclusive_gpu_ = gpu_->is_exclusive;
    // Limits, code and rounding differ between models, and a verdict must not depend on who took the job.
    for (int index = first + 1; machine_.every_gpu && index < std::ssize(gpus) && lanes_.size() < width_; ++index) {
        if (is_same_model(*gpu_, gpus[index])) {
            lanes_.push_back({{DeviceChoice::Kind::gpu, index, machine_.device.threads}});
            has_exclusive_gpu_ |= gpus[index].is_exclusive;
        } else {
            remarks_.push_back(fmt::format(
                "GPU {0} ({1}) was left out, since it differs from GPU {2} ({3}); --device gpu:{0} runs on it.", index,
                gpus[index].name, first, gpu_->name));
        }
    }
}

void Dispatcher::submit(std::size_t id, Job job) {
    fresh_.push_back({id, std::move(job)});
    ++outstanding_;
}

void Dispatcher::submit_prepared(std::size_t id, Job job) {
    ready_.push_back({id, std::move(job)});
    ++outstanding_;
}

void Dispatcher::send_scout(Job job) {
    if (!gpu_ || !wants_screens(job) || machine_.device.threads < 2) return;
    if (!scout_) scout_ = std::make_unique<WorkerProcess>(WorkerRole{.is_scout = true});
    if (scout_->busy()) return;  // The worker does not wait for it, and may be jobs ahead.
    job.gpu = gpu_;
    scout_->start({unwanted_id, std::move(job)});
}

bool Dispatcher::compile_ahead(Job job) {
    const auto idle = std::ranges::find(preparers_, false, &WorkerProcess::busy);
    if (!fresh_.empty() || idle == preparers_.end()) return false;
    job.gpu = gpu_;
    (*idle)->start({unwanted_id, std::move(job)});
    return true;
}

std::optional<FinishedJob> Dispatcher::next(Clock::time_point deadline, int wake) {
    // The last hand-out comes before an outcome is returned, so that no device waits for the caller's printing.
    for (bool expired = false; interruption() == 0;) {
        hand_out();
        if (!outcomes_.empty()) {
            FinishedJob outcome = std::move(outcomes_.front());
            outcomes_.pop_front();
            --outstanding_;
            return outcome;
        }
        if (expired) break;

        std::vector<pollfd> descriptors = {{wake, POLLIN}};
        auto until = deadline;
        if (on_progress && outstanding_ > 0) {
            const Workers& first = lanes_[0].workers;
            on_progress(first.empty() ? Progress{} : first[0]->progress());
            for_each_worker([&](const WorkerProcess& worker) {
                if (worker.progress().notice) on_progress(worker.progress());
            });
            until = std::min(until, seconds_from_now(progress_interval_seconds));
        }
        for_each_worker([&](WorkerProcess& worker) { worker.expect(descriptors, until); });
        wait_for(descriptors, until);
        if (interruption() != 0) break;  // A scheduler signals our workers too, and their deaths are no verdicts.
        collect(descriptors);
        expired = descriptors[0].revents != 0 || Clock::now() >= deadline;
    }
    return std::nullopt;
}

void Dispatcher::hand_out() {
    const auto pop = [](std::deque<Task>& queue) {
        Task task = std::move(queue.front());
        queue.pop_front();
        return task;
    };
    for (Lane& lane : lanes_) {
        // While its driver starts, the first worker has time to compile for itself, the verifier included.
        const bool compiles = !pooled_ || !gpus_known_;
        std::deque<Task>& queue = compiles && ready_.empty() ? fresh_ : ready_;
        if (queue.empty() || (!lane.workers.empty() && lane.workers[0]->busy())) continue;
        if (lane.workers.empty()) add_worker(lane);
        Task task = pop(queue);
        if (before_run) before_run(task.job);
        lane.workers[0]->start(std::move(task));
    }
    const std::size_t cores = machine_.device.threads;
    for (std::size_t i = 0; pooled_ && i < cores && !fresh_.empty() && ready_.size() < most_ready; ++i) {
        if (i == preparers_.size()) preparers_.push_back(std::make_unique<WorkerProcess>(WorkerRole{}));
        if (preparers_[i]->busy()) continue;
        fresh_.front().job.gpu = gpu_;
        preparers_[i]->start(pop(fresh_));
    }
}

void Dispatcher::collect(const std::vector<pollfd>& descriptors) {
    for (std::size_t i = 0; i < lanes_.size(); ++i) collect_from(lanes_[i], descriptors);  // It may add lanes.
    std::erase_if(lanes_, [](const Lane& lane) { return lane.is_closed; });
    for (const auto& preparer : preparers_)
        if (auto finished = preparer->collect(descriptors)) take_prepared(std::move(*finished), preparer->state());
    std::erase_if(preparers_, [](const auto& worker) { return worker->state() != WorkerState::alive; });
    if (scout_) scout_->collect(descriptors);
    if (scout_ && scout_->state() != WorkerState::alive) scout_.reset();
    std::erase_if(dying_, [](const auto& worker) { return worker->ended(); });
}

void Dispatcher::collect_from(Lane& lane, const std::vector<pollfd>& descriptors) {
    if (lane.workers.empty()) return;
    WorkerProcess& first = *lane.workers[0];
    auto finished = first.collect(descriptors);
    if (first.gpus() && !gpus_known_) learn_gpus(*first.gpus());
    for (std::size_t spare = 1; spare < lane.workers.size(); ++spare) lane.workers[spare]->collect(descriptors);

    if (finished) {
        const Result& result = finished->result;
        used_gpu_ = used_gpu_ || result.device.is_gpu();
        const bool crowded_out = has_finding(result, Code::out_of_memory) && !dying_.empty();
        const bool others_can_do_it = first.lacks_gpu() && std::ranges::count(lanes_, false, &Lane::is_closed) > 1;
        // A kernel that hangs holds the GPU until its process is gone.
        if (first.state() != WorkerState::alive)
            replace_first(lane, first.state() == WorkerState::hung || has_finding(result, Code::timeout));
        if (others_can_do_it) {
            remarks_.push_back(fmt::format("GPU {} was left out, since it could not be opened.", lane.device.gpu));
            lane.is_closed = true;
            ready_.push_front(std::move(finished->task));
        } else if (crowded_out) {  // The memory may be that of an earlier job's worker.
            dying_.clear();
            ready_.push_front(std::move(finished->task));
        } else {
            outcomes_.push_back({finished->task.id, std::move(finished->result)});
        }
    }
    std::erase_if(lane.workers, [](const auto& worker) { return worker->state() != WorkerState::alive; });
}

void Dispatcher::take_prepared(WorkerProcess::Finished finished, WorkerState state) {
    Task& task = finished.task;
    if (task.id == unwanted_id) return;
    Result& result = finished.result;
    const bool cannot_run =
        state == WorkerState::hung || has_finding(result, Code::manifest) || has_finding(result, Code::compile);
    if (cannot_run && task.job.gpu) {  // Else it may be the fault of the GPU that was guessed.
        outcomes_.push_back({task.id, std::move(result)});
        return;
    }
    ready_.push_back(std::move(task));
}

void Dispatcher::replace_first(Lane& lane, bool wait) {
    lane.workers[0]->kill();
    // An exclusive GPU admits the successor only once this one is gone, and no spares beside it.
    if (!wait && !has_exclusive_gpu_) dying_.push_back(std::move(lane.workers[0]));
    lane.workers.pop_front();
    // One fault is often followed by others, and a driver takes long to start. A lone job needs no successor.
    const std::size_t waiting = outstanding_ - outcomes_.size() - 1;
    if (!used_gpu_ || waiting == 0) return;
    if (!has_exclusive_gpu_) lane.spares = std::min({lane.spares + 1, most_spares, waiting - 1});
    while (lane.workers.size() <= lane.spares) add_worker(lane);
}

void Dispatcher::cancel() {
    const auto busy = [](const auto& worker) { return worker->busy(); };
    for (Lane& lane : lanes_) std::erase_if(lane.workers, busy);
    std::erase_if(preparers_, busy);
    if (scout_ && scout_->busy()) scout_.reset();
    fresh_.clear();
    ready_.clear();
    outcomes_.clear();
    outstanding_ = 0;
}

void Dispatcher::end_workers() {
    cancel();
    for (Lane& lane : lanes_) lane.workers.clear();
    preparers_.clear();
    scout_.reset();
}

void Dispatcher::stand_by() {
    Lane& lane = lanes_[0];
    if (lane.workers.empty()) add_worker(lane);
}

void Dispatcher::for_each_worker(const std::function<void(WorkerProcess&)>& visit) {
    for (const Lane& lane : lanes_)
        for (const auto& worker : lane.workers) visit(*worker);
    for (const auto& worker : preparers_) visit(*worker);
    if (scout_) visit(*scout_);
}

}  // namespace runner
