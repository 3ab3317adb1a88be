#include "device/cpu/execute/scheduler.hpp"

#include <chrono>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "base/clock.hpp"
#include "base/forecast.hpp"
#include "base/lists.hpp"
#include "check/fault_log.hpp"
#include "device/cpu/execute/fair_share.hpp"
#include "device/cpu/execute/launch_clock.hpp"
#include "device/cpu/execute/printed.hpp"
#include "device/cpu/execute/sample_order.hpp"

namespace runner::cpu {
namespace {

using namespace std::chrono_literals;

constexpr s64 block_slice = 1 << 16;
/// A launch runs on one thread for this long, so that a short one starts no other.
constexpr s64 instructions_alone = 1 << 13;
/// A helper's data is in other cores' caches. With less work than this, it costs much CPU time and saves no waiting.
constexpr double instructions_for_a_thread = 120'000;
constexpr double seconds_of_a_short_launch = 0.004;

/// As many blocks as an H100 holds at once, for kernels whose blocks wait for each other, within 1 GiB of registers.
u64 most_resident_blocks(const Grid& grid) {
    if (grid.launch.cooperative) return grid.blocks;
    const u64 warps = ceil_div(grid.threads, warp_size);
    u64 shared = grid.launch.shared_bytes;
    for (const SharedArray& array : grid.code.shared) shared += array.bytes;
    const u64 on_each_sm = std::clamp<u64>(std::min(64 / warps, (228 << 10) / shared), 1, 32);
    return std::clamp<u64>((1 << 30) / (warps * grid.code.register_bytes()), 132, 132 * on_each_sm);
}

u64 most_resident(const Grid& grid) { return most_resident_blocks(grid) / grid.cluster_blocks; }

/// How many clusters change places in the falling order. Only those that a GPU holds at once do, since kernels rely on
/// it to start the others later. Where blocks may wait for each other, a long chain of them would take too long.
u64 wave_of(const Grid& grid) {
    constexpr u64 most_waiting = 16;
    const bool may_wait = std::ranges::any_of(grid.code.protocols.roles, &check::SiteRole::waits);
    return may_wait ? std::min(most_resident(grid), most_waiting) : most_resident(grid);
}

/// How many clusters start together where signals come late. Each signal costs a turn of all those that wait.
u64 clusters_with_late_signals(const Grid& grid) {
    constexpr u64 warps_at_once = 256;
    return std::max<u64>(warps_at_once / (ceil_div(grid.threads, warp_size) * grid.cluster_blocks), 2);
}

/// The flat index of each block's cluster.
std::vector<u64> clusters_of(const Grid& grid, std::span<const s64> blocks) {
    const Dim3 size = grid.clusters();
    std::vector<u64> clusters;
    for (const s64 block : blocks) {
        const Dim3 place = position_in(grid.launch.grid, block);
        clusters.push_back(place.x / grid.cluster.x +
                           size.x * (place.y / grid.cluster.y + size.y * (place.z / grid.cluster.z)));
    }
    return clusters;
}

/// One host thread's share. It claims and runs whole clusters, which without `clusterDim` are single blocks.
struct alignas(128) HostThread {  // It shares no cache line with another thread's.
    check::FaultLog log;
    ClusterPool resident, spare;
    u64 next = 0, end = 0;  ///< Clusters that it has claimed and not started.
    s64 executed = 0, supervised = 0;
    u64 started = 0;
    u64 finished = 0;  ///< Blocks that are not yet counted in the launch's total.
    int waiting_passes = 0;
    Clock::time_point waiting_since;
    BlockClock oldest;  ///< Of the first resident block.
    double oldest_seconds = 0;
    FairShare share;
};

class Scheduler {
public:
    Scheduler(Grid& grid, const Supervision& supervision, int host_threads, HelperThreads& threads, ClusterPool& pool)
        : grid_(grid),
          supervision_(supervision),
          host_threads_(host_threads),
          threads_(threads),
          pool_(pool),
          to_start_(clusters_to_run(grid, supervision)),
          clock_(supervision, grid.blocks) {
        if (!supervision.sample) return;
        // One that is meant to cover the grid runs it in the usual order.
        if (supervision.sample->max_blocks == 0 && supervision.sample->blocks.empty() &&
            !supervision.sample->is_representative)
            return;
        if (supervision.sample->is_representative)
            sample_order_ = SampleOrder::representative(grid.clusters().volume());
        else if (supervision.sample->blocks.empty())
            sample_order_.emplace(grid.clusters(), to_start_ * grid.cluster_blocks == grid.blocks);
        else
            sample_order_.emplace(clusters_of(grid, supervision.sample->blocks));
    }

    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;

    /// After an exception, helpers may still be at work.
    ~Scheduler() {
        for (const std::future<void>& helper : running_)
            if (helper.valid()) helper.wait();
    }

    Outcome run(check::FaultLog& log) {
        if (grid_.order == WarpOrder::late_signals)
            work_with_late_signals(first_);
        else
            work(first_);
        for (const std::future<void>& helper : running_)
            while (helper.wait_for(progress_interval) != std::future_status::ready) clock_.report_progress(finished_);
        for (std::future<void>& helper : running_) helper.get();

        Outcome outcome{.finished = finished_ == grid_.blocks,
                        .blocks_finished = static_cast<s64>(finished_),
                        .has_aborted_block = any_aborted_};
        grid_.covered = first_.resident.empty() && first_.started * grid_.cluster_blocks == grid_.blocks;
        std::vector<HostThread*> workers{&first_};
        for (HostThread& helper : helpers_) workers.push_back(&helper);
        if (timed_out_ && !grid_.sampling) report_timeout(workers);
        for (HostThread* worker : workers) {
            outcome.warp_instructions += worker->executed;
            for (const auto& cluster : worker->resident) take_printed(*cluster);
            log.absorb(std::move(worker->log));
            append(pool_, std::move(worker->spare));
            append(pool_, std::move(worker->resident));
        }
        outcome.printed = printed_.text();
        return outcome;
    }

private:
    void work(HostThread& worker) {
        try {
            while (!grid_.stopped &&
                   (!worker.resident.empty() || (!has_sampled_enough(worker) && start_cluster(worker)))) {
                if (run_residents(worker))
                    worker.waiting_passes = 0;
                else
                    handle_waiting(worker);
                if (!grid_.sampling && worker.share.residents_wanted() > std::max<u64>(worker.resident.size(), 1))
                    start_more_clusters(worker, worker.share.residents_wanted());
            }
        } catch (...) {
            grid_.stopped = true;
            throw;
        }
        finished_ += std::exchange(worker.finished, 0);
    }

    void work_with_late_signals(HostThread& worker) {
        using RunState = Block::RunState;
        const u64 at_once = clusters_with_late_signals(grid_);
        while (!grid_.stopped && (start_more_clusters(worker, at_once) || !worker.resident.empty())) {
            bool any_works = false, any_polls = false;
            for (std::size_t i = 0; i < worker.resident.size() && !grid_.stopped; ++i) {
                if (worker.resident[i]->awaits_release) continue;
                const RunState state = give_turn(worker, i);
                any_polls |= state == RunState::polling;
                any_works |= state != RunState::polling && state != RunState::waiting;
            }
            std::erase(worker.resident, nullptr);
            const bool has_moved = any_works || grid_.held_signals.release_oldest() || any_polls;
            if (has_moved)
                worker.waiting_passes = 0;
            else
                handle_waiting(worker);
        }
        finished_ += std::exchange(worker.finished, 0);
    }

    bool has_sampled_enough(const HostThread& worker) const {
        const s64 enough = supervision_.sample ? supervision_.sample->enough_instructions : 0;
        return enough > 0 && claimed_ >= 2 && worker.executed >= enough;
    }

    std::unique_ptr<Cluster> take_from_pool() {
        const std::lock_guard lock(pool_mutex_);
        if (pool_.empty()) return std::make_unique<Cluster>();
        std::unique_ptr<Cluster> cluster = std::move(pool_.back());
        pool_.pop_back();
        return cluster;
    }

    u64 cluster_at(u64 ordinal) const {
        if (wave_ == 1) return ordinal;
        const u64 first = ordinal / wave_ * wave_, last = std::min(first + wave_, to_start_) - 1;
        return last - (ordinal - first);
    }

    bool start_cluster(HostThread& worker) {
        if (worker.next == worker.end) {
            // Neighbours share pages, so a thread takes a stretch of them, unless they may wait for each other.
            const u64 left = to_start_ - std::min<u64>(claimed_, to_start_);
            const u64 stretch =
                grid_.parallel && !grid_.code.has_polls ? std::clamp<u64>(left / host_threads_ / 8, 1, 4096) : 1;
            worker.next = std::min(claimed_.fetch_add(stretch), to_start_);
            worker.end = std::min(worker.next + stretch, to_start_);
            if (worker.next == worker.end) return false;
        }
        if (worker.spare.empty()) worker.spare.emplace_back(take_from_pool())->join(grid_, worker.log);
        const u64 ordinal = worker.next++, index = sample_order_ ? sample_order_->next() : cluster_at(ordinal);
        ++worker.started;
        worker.resident.emplace_back(std::move(worker.spare.back()))->start(index, ordinal);
        worker.spare.pop_back();
        return true;
    }

    void take_printed(const Cluster& cluster) {
        for (u32 rank = 0; rank < cluster.size(); ++rank)
            printed_.add(cluster.block(rank).index, std::move(cluster.block(rank).printed));
    }

    /// Until there are `wanted`, or as many as a GPU would hold. False if it has started none.
    bool start_more_clusters(HostThread& worker, u64 wanted) {
        u64 room = most_resident(grid_);
        if (grid_.parallel && !grid_.launch.cooperative) room = ceil_div(room, host_threads_);
        const std::size_t before = worker.resident.size();
        while (worker.resident.size() < std::min(wanted, room) && start_cluster(worker)) worker.share.count_start();
        return worker.resident.size() > before;
    }

    /// Gives each a turn, and the oldest as many as its share is. False if all are waiting.
    bool run_residents(HostThread& worker) {
        const auto moves = [&](std::size_t place) { return give_turn(worker, place) != Block::RunState::waiting; };
        bool moved = moves(0);
        while (worker.share.owes_oldest() && !grid_.sampling && !grid_.stopped) moved |= moves(0);
        for (std::size_t i = 1; i < worker.resident.size() && !grid_.stopped; ++i) moved |= moves(i);
        std::erase(worker.resident, nullptr);
        return moved;
    }

    /// A cluster that ends leaves a null in its place.
    Block::RunState give_turn(HostThread& worker, std::size_t place) {
        std::unique_ptr<Cluster>& cluster = worker.resident[place];
        const s64 before = cluster->executed;
        const Block::RunState status = cluster->run(slice_for(worker));
        const s64 instructions = cluster->executed - before;
        worker.executed += instructions;
        if (place == 0)
            worker.share.count_oldest(instructions, status, worker.oldest_seconds > supervision_.timeout_seconds / 10);
        else if (worker.resident.front())
            worker.share.count_other(instructions, status);
        if (status == Block::RunState::finished || status == Block::RunState::aborted) {
            worker.share.count_finished(cluster->executed, place == 0);
            worker.finished += status == Block::RunState::finished ? cluster->size() : 0;
            if (status == Block::RunState::aborted) any_aborted_ = true;
            take_printed(*cluster);
            worker.spare.push_back(std::move(cluster));
        }
        supervise(worker);
        return status;
    }

    s64 slice_for(const HostThread& worker) const {
        if (!supervision_.sample) return block_slice;
        const s64 budget = supervision_.sample->warp_instructions;
        return std::clamp<s64>(std::min(budget / 16, budget - worker.executed), 1, block_slice);
    }

    void handle_waiting(HostThread& worker) {
        const Clock::time_point now = Clock::now();
        if (worker.waiting_passes++ == 0) worker.waiting_since = now;
        // What they wait for is most likely on its way in another thread.
        const bool is_patient = grid_.parallel && !grid_.launch.cooperative && !worker.share.has_started_others();
        if (is_patient && now - worker.waiting_since < 2ms) return std::this_thread::yield();

        if (start_more_clusters(worker, worker.resident.size() + worker.resident.size() / 4 + 1))
            worker.waiting_passes = 0;
        else if ((grid_.sampling && worker.waiting_passes > 16) || (any_aborted_ && now - worker.waiting_since > 200ms))
            grid_.stopped = true;  // They wait for a block that will never run on.
        else if (grid_.parallel)
            std::this_thread::yield();
    }

    void supervise(HostThread& worker) {
        if (supervision_.sample) {
            const s64 budget = supervision_.sample->warp_instructions;
            // The race checker spends as long on one lane's poll as on many instructions.
            constexpr s64 instructions_for_a_poll = 16;
            const s64 polls = grid_.order == WarpOrder::late_signals ? grid_.polling_lanes : 0;
            if (worker.executed + instructions_for_a_poll * polls >= budget) grid_.stopped = true;
            // The last block must have its turn, however long the first is.
            if (worker.executed >= budget / 2 && claimed_ == 1) start_cluster(worker);
        }
        if (grid_.parallel && grid_.can_start_again && grid_.saw_global_race) grid_.stopped = true;

        // Small blocks are many, and would all contend for what follows.
        if (worker.executed - worker.supervised < 4096) return;
        worker.supervised = worker.executed;
        finished_ += std::exchange(worker.finished, 0);
        if (&worker == &first_) {
            start_helpers();
            clock_.report_progress(finished_);
        }

        // The others may be waiting their turn behind the oldest, so each block's clock starts when it is the oldest.
        const Cluster* oldest = worker.resident.front().get();
        worker.oldest_seconds = oldest ? worker.oldest.seconds_of(oldest->index, oldest->wake_ups(), finished_) : 0;
        worker.oldest_seconds *= worker.share.part_charged();
        if (worker.oldest_seconds > supervision_.timeout_seconds || clock_.has_run_out(finished_))
            timed_out_ = grid_.stopped = true;
    }

    /// As when each thread takes a lock. What the race checker passes on would then move between the cores all the
    /// time, and two would take longer than one.
    bool mostly_hands_over() const {
        return grid_.code.protocols.scopes.contains(ptx::MemoryScope::gpu) && 2 * grid_.polling_lanes > first_.executed;
    }

    /// How many host threads the launch is worth, by what the first thread has seen of it.
    u64 threads_wanted() const {
        if (first_.executed < instructions_alone || (!grid_.parallel && mostly_hands_over())) return 1;
        // Few instructions may still take long, as matrix products do.
        if (clock_.seconds() > seconds_of_a_short_launch) return host_threads_;
        const double instructions =
            static_cast<double>(first_.executed) / static_cast<double>(first_.started) * static_cast<double>(to_start_);
        return static_cast<u64>(std::clamp<double>(instructions / instructions_for_a_thread, 2, host_threads_));
    }

    void start_helpers() {
        // After a race between blocks, one thread gives findings that are the same every time.
        if (host_threads_ == 1 || (grid_.saw_global_race && !grid_.parallel)) return;
        const u64 unclaimed = to_start_ - std::min<u64>(claimed_, to_start_);
        const u64 wanted = std::min(threads_wanted() - 1, helpers_.size() + unclaimed);
        while (helpers_.size() < wanted) {
            if (helpers_.empty()) {
                grid_.parallel = true;
                for (check::Observer* observer : grid_.observers) observer->threads_starting();
            }
            HostThread& helper = helpers_.emplace_back();
            running_.push_back(threads_.run(running_.size(), [this, &helper] { work(helper); }));
        }
    }

    void report_timeout(const std::vector<HostThread*>& workers) {
        const auto holds_hung_block = [&](const HostThread* worker) {
            return worker->oldest_seconds > supervision_.timeout_seconds / 2;
        };
        const bool hung = std::ranges::any_of(workers, holds_hung_block);
        Block* first = nullptr;
        for (const HostThread* worker : workers) {
            if (worker->resident.empty() || (hung && !holds_hung_block(worker))) continue;
            Block* oldest = &worker->resident.front()->first_running();
            if (first == nullptr || oldest->index < first->index) first = oldest;
        }
        const check::fault::OutOfTime fault{supervision_.timeout_seconds, hung, finished_, clock_.estimate(finished_)};
        if (first == nullptr) {
            if (finished_ < grid_.blocks) first_.log.add({.kind = fault, .actor = {.block = grid_.blocks}});
            return;
        }
        const auto running = std::ranges::find_if(first->warps, &Warp::can_run);
        const Warp& warp =
            running != first->warps.end() ? **running : *first->warps[std::countr_zero(first->live_warps)];
        const Group group = warp.whereabouts();
        first->report({.kind = fault, .actor = warp.actor(*group.op, first_lane(group.lanes))});
    }

    Grid& grid_;
    const Supervision& supervision_;
    const int host_threads_;
    HelperThreads& threads_;
    ClusterPool& pool_;
    std::mutex pool_mutex_;
    const u64 to_start_;  ///< Clusters, as for `claimed_`.
    const u64 wave_ = grid_.order == WarpOrder::falling ? wave_of(grid_) : 1;
    std::optional<SampleOrder> sample_order_;
    Printed printed_;
    std::atomic<u64> claimed_ = 0, finished_ = 0;
    std::atomic<bool> timed_out_ = false, any_aborted_ = false;
    LaunchClock clock_;
    HostThread first_;
    std::list<HostThread> helpers_;
    std::vector<std::future<void>> running_;
};

}  // namespace

u64 clusters_to_run(const Grid& grid, const Supervision& supervision) {
    const u64 all = grid.blocks / grid.cluster_blocks;
    if (supervision.sample && !supervision.sample->blocks.empty()) return supervision.sample->blocks.size();
    if (!supervision.sample || supervision.sample->max_blocks == 0) return all;
    // The first and the last always run, however large they are.
    const auto most = static_cast<u64>(supervision.sample->max_blocks);
    return std::min(all, std::max(most / grid.cluster_blocks, std::min<u64>(most, 2)));
}

Outcome run_blocks(Grid& grid, const Supervision& supervision, int host_threads, HelperThreads& helpers,
                   ClusterPool& pool, check::FaultLog& log) {
    return Scheduler(grid, supervision, host_threads, helpers, pool).run(log);
}

}  // namespace runner::cpu
