#include "device/cpu/execute/cluster.hpp"

#include <algorithm>
#include <functional>

namespace runner::cpu {
namespace {

/// A test of an mbarrier may fail, and the kernel may then do something else. If nothing has changed after this many
/// failures of every thread that can run, nothing will.
constexpr int most_fruitless_tries = 128;
/// While some threads spin, those at mbarriers get to see their test fail once in this many rounds.
constexpr u32 waiting_rounds_per_try = 16;

/// The first thread at each instruction that `lanes_of` has lanes at, among those that are stopped at any barrier.
template <class LanesOf>
std::vector<check::Actor> stopped_threads(const Cluster& cluster, const LanesOf& lanes_of) {
    std::vector<check::Actor> actors;
    for (u32 rank = 0; rank < cluster.size(); ++rank) {
        for (const auto& warp : cluster.block(rank).warps) {
            for (const Group& group : warp->at_barrier) {
                const Mask lanes = group.lanes & lanes_of(*warp, *group.op);
                if (lanes != 0 && std::ranges::count(actors, group.op->detail, &check::Actor::site) == 0)
                    actors.push_back(warp->actor(*group.op, first_lane(lanes)));
            }
        }
    }
    return actors;
}

}  // namespace

void Cluster::join(Grid& launch, check::FaultLog& log) {
    blocks_.resize(launch.cluster_blocks);
    for (u32 rank = 0; rank < size(); ++rank) {
        if (!blocks_[rank]) blocks_[rank] = std::make_unique<Block>(launch.code, *this, rank);
        blocks_[rank]->join(launch, log);
    }
}

void Cluster::start(u64 flat_index, u64 ordinal) {
    const Grid& grid = *block(0).grid;
    index = flat_index;
    position = position_in(grid.clusters(), index);
    executed = fruitless_tries_ = held_warps = 0;
    speculative = awaits_release = false;
    early_uses_.clear();
    running_ = all_lanes >> (warp_size - size());
    barrier.start();
    for (const auto& member : blocks_) {
        Dim3 place = position_in(grid.cluster, member->rank);
        for (int axis = 0; axis < 3; ++axis) place[axis] += position[axis] * grid.cluster[axis];
        member->start(place, ordinal * size() + member->rank);
    }
}

u64 Cluster::wake_ups() const {
    u64 total = 0;
    for (const auto& member : blocks_) total += member->wake_ups;
    return total;
}

Cluster::RunState Cluster::run_blocks_once(s64 instructions) {
    const s64 share = ceil_div(instructions, std::popcount(running_)), executed_before = executed;
    bool any_runs = false, any_polls = false, any_waits = false;
    for (int rank : Lanes(running_)) {
        Block& member = block(rank);
        const s64 before = member.executed;
        const RunState state = member.run(share);
        executed += member.executed - before;
        if (state == RunState::aborted) return state;
        if (state == RunState::finished) {
            running_ &= ~lane_bit[rank];
            member.emit(&check::BlockObserver::block_ended);
        }
        any_runs |= state == RunState::running;
        any_polls |= state == RunState::polling;
        any_waits |= state == RunState::waiting;
    }
    if (running_ == 0) return RunState::finished;
    if (any_runs) return RunState::running;
    if (any_polls) return RunState::polling;
    if (any_waits) return RunState::waiting;
    // What one block did before it got stuck may have freed another.
    return executed != executed_before ? RunState::running : RunState::stuck;
}

Cluster::RunState Cluster::run(s64 instructions) {
    RunState state = RunState::running;
    for (const s64 until = executed + instructions; state == RunState::running && executed < until;) {
        state = run_blocks_once(until - executed);
        awaits_release = state == RunState::stuck && held_warps > 0;
        if (awaits_release) return RunState::waiting;
        if (!early_uses_.empty() && state != RunState::running && state != RunState::aborted) {
            report_unset_mbarrier();
            state = RunState::aborted;
        }
        if (state != RunState::stuck) continue;
        state = unstick() || give_up_on_warpgroups() ? RunState::running : RunState::aborted;
        if (state == RunState::aborted) report_deadlock();
    }
    const bool spins = state == RunState::waiting || state == RunState::polling;
    if (spins && ++waiting_rounds_ % waiting_rounds_per_try == 0)
        for (Mbarrier* awaited : awaited_mbarriers()) awaited->give_up();
    if (state != RunState::aborted) return state;
    if (held_warps > 0) block(0).grid->held_signals.forget(*this);
    for (int rank : Lanes(running_)) block(rank).emit(&check::BlockObserver::block_ended);
    return state;
}

void Cluster::halt_at_unset_mbarrier(const ThreadAt& thread, const ObjectPlace& place) {
    early_uses_.push_back({thread, place});
    thread.warp->at_barrier.add(thread.op, lane_bit[thread.lane]);
    throw LanesHalted{};
}

void Cluster::check_not_used_early(const ThreadAt& initialiser, const ObjectPlace& place) const {
    for (const EarlyUse& use : early_uses_) {
        if (use.mbarrier.host() != place.host()) continue;
        initialiser.block().report({.kind = check::fault::MbarrierUsedEarly{},
                                    .actor = initialiser.actor(),
                                    .other = use.thread.actor(),
                                    .place = place.described(Mbarrier::bytes)});
        throw BlockFailure{};
    }
}

void Cluster::report_unset_mbarrier() const {
    const EarlyUse& use = early_uses_.front();
    use.thread.block().report({.kind = check::fault::InvalidMbarrier{false, use.mbarrier.owner->index},
                               .actor = use.thread.actor(),
                               .place = use.mbarrier.described(Mbarrier::bytes)});
}

std::vector<Mbarrier*> Cluster::awaited_mbarriers() const {
    std::vector<Mbarrier*> awaited;
    for (int rank : Lanes(running_))
        for (Mbarrier* each : block(rank).mbarriers.awaited()) awaited.push_back(each);
    return awaited;
}

bool Cluster::unstick() {
    if (const std::vector<Mbarrier*> awaited = awaited_mbarriers(); !awaited.empty()) {
        if (++fruitless_tries_ > most_fruitless_tries) return false;
        for (Mbarrier* each : awaited) each->give_up();
        return true;
    }
    for (int rank : Lanes(running_))
        for (const auto& warp : block(rank).warps)
            if (warp->give_up_converging()) return true;
    return false;
}

bool Cluster::give_up_on_warpgroups() {
    for (int rank : Lanes(running_)) {
        if (!block(rank).warpgroups.give_up()) continue;
        fruitless_tries_ = 0;
        return true;
    }
    return false;
}

void Cluster::report_deadlock() const {
    const auto at_other_than = [&](Operation operation) {
        return stopped_threads(*this, [operation](const Warp& /*warp*/, const Op& op) {
            return op.detail->semantics.operation != operation ? all_lanes : 0;
        });
    };

    if (std::vector<Mbarrier*> awaited = awaited_mbarriers(); !awaited.empty()) {
        std::ranges::stable_sort(awaited, std::greater(), &Mbarrier::suspicion);
        const std::vector<check::Actor> elsewhere = at_other_than(Operation::mbarrier);
        for (const Mbarrier* each : awaited) each->report_deadlock(elsewhere);
        return;
    }

    const std::vector<check::Actor> waiting =
        stopped_threads(*this, [this](const Warp& warp, const Op& /*op*/) { return barrier.waiting(warp); });
    if (waiting.empty()) return first_running().barriers.report_deadlock();
    check::fault::ClusterBarrierNeverFills fault = barrier.describe_deadlock();
    fault.elsewhere = at_other_than(Operation::cluster_barrier);
    first_running().report({.kind = std::move(fault), .actor = waiting.front()});
}

}  // namespace runner::cpu
