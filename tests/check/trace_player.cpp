// Feeds a trace to the race checker, as the events that a device would emit.
#include "check/race/race_checker.hpp"
#include "trace.hpp"

namespace runner::test {
namespace {

using Action = TraceStep::Action;
using check::AccessKind;
using check::AccessPhase;
using ptx::Operation;

Mask real_lanes(Mask lanes) { return lanes >= lane_bit[trace_lanes - 1] ? lanes | all_lanes << trace_lanes : lanes; }

Operation operation_of(Action action) {
    switch (action) {
        case Action::load: return Operation::load;
        case Action::store: return Operation::store;
        case Action::atomic: return Operation::atomic;
        case Action::reduction: return Operation::reduction;
        case Action::fence: return Operation::fence;
        case Action::copy: return Operation::async_copy;
        default: return Operation::other;
    }
}

class TracePlayer : public check::FaultSink {
public:
    explicit TracePlayer(const Trace& trace) : trace_(trace), sites_(trace.steps.size()) {
        const bool has_flags = trace.sync == Trace::Sync::flags;
        protocols_.has_partial_sync = trace.sync != Trace::Sync::whole_barriers;
        for (u32 i = 0; i < sites_.size(); ++i) {
            const TraceStep& step = trace.steps[i];
            ptx::Semantics& meaning = sites_[i].semantics;
            meaning = {
                .operation = operation_of(step.action), .order = step.order, .scope = step.scope, .element_bytes = 4};
            if (step.action == Action::fence) meaning.fence = ptx::FenceKind::memory;
            if (meaning.acquires() || meaning.releases()) protocols_.scopes.insert(step.scope);
            sites_[i].number = i;
            numbered_.push_back(&sites_[i]);
            const bool reads = step.action == Action::load || step.action == Action::atomic;
            protocols_.roles.push_back(
                {.polls = reads && step.order != ptx::MemoryOrder::weak, .is_gated = step.is_gated});
        }
        const check::AccessReach reach{
            .granule = 4, .written = true, .may_race = true, .polled = has_flags, .gated = has_flags};
        global_ = {.address = 1 << 20, .bytes = 32, .reach = reach};
        shared_.fill({.address = 2 << 20, .bytes = 32, .space = ptx::Space::shared, .reach = reach});
    }

    std::vector<RacingSteps> play(check::RaceChecker& checker) {
        checker.launch_started({.blocks = trace_blocks,
                                .threads = trace_warps * warp_size,
                                .sites = numbered_,
                                .cluster_blocks = static_cast<u32>(trace_.cluster_blocks),
                                .protocols = &protocols_});
        for (u64 block = 0; block < trace_blocks; ++block) {
            blocks_[block] = &checker.observe_blocks(*this);
            blocks_[block]->block_started({block, block});
        }
        for (std::size_t step = 0; step < sites_.size(); ++step) play_step(step);
        for (check::BlockObserver* block : blocks_) block->block_ended();
        checker.launch_ended();
        return races_;
    }

    void report(check::Fault fault) override {
        if (!std::holds_alternative<check::fault::Race>(fault.kind)) return;
        const bool is_shared = fault.place.space == ptx::Space::shared;
        const Word word{is_shared, is_shared ? static_cast<int>(fault.actor.block) : 0,
                        static_cast<int>(fault.place.offset / 4)};
        const u32 one = fault.actor.site->number, other = fault.other.value().site->number;
        races_.push_back({word, std::min(one, other), std::max(one, other)});
    }

private:
    struct CopyInFlight {
        std::size_t step = 0;
        int lane = 0;
        int commits_since = 0;
    };

    void play_step(std::size_t index) {
        const TraceStep& step = trace_.steps[index];
        check::BlockObserver& block = *blocks_[step.block];
        const check::WarpEvent event{&sites_[index], step.warp, real_lanes(step.lanes)};
        const bool is_strong = step.order != ptx::MemoryOrder::weak;
        switch (step.action) {
            case Action::load: return access(index, is_strong ? AccessKind::strong_read : AccessKind::read);
            case Action::store:
            case Action::atomic:
            case Action::reduction: return access(index, is_strong ? AccessKind::strong_write : AccessKind::write);
            case Action::fence: return block.fence(event);
            case Action::sync_warp: return block.lanes_met(event);
            case Action::arrive: return block.barrier_arrived({event.site, 1, step.warp, event.lanes});
            case Action::barrier: return block.barrier({event.site, step.number, step.warps, step.warps});
            case Action::exit: return block.lanes_exited(event);
            case Action::copy:
                access(index, AccessKind::read, AccessPhase::async_issue);
                access(index, AccessKind::write, AccessPhase::async_issue);
                for (int lane : Lanes(step.lanes)) copies_.push_back({index, lane});
                return;
            case Action::commit:
                block.group_committed({event.site, step.warp, step.lanes});
                for (CopyInFlight& copy : copies_) copy.commits_since += is_own(copy, step) ? 1 : 0;
                return;
            case Action::wait:
                block.group_waited(
                    {event.site, step.warp, step.lanes, check::AsyncQueue::copies, static_cast<u32>(step.number)});
                std::erase_if(copies_, [&](const CopyInFlight& copy) {
                    if (!is_own(copy, step) || copy.commits_since <= step.number) return false;
                    access(copy.step, AccessKind::write, AccessPhase::async_completion, lane_bit[copy.lane]);
                    return true;
                });
                return;
        }
    }

    bool is_own(const CopyInFlight& copy, const TraceStep& step) const {
        const TraceStep& issue = trace_.steps[copy.step];
        return issue.block == step.block && issue.warp == step.warp && (step.lanes & lane_bit[copy.lane]) != 0;
    }

    // Each word is an event of its own, so that each gives its own fault.
    void access(std::size_t index, AccessKind kind, AccessPhase phase = AccessPhase::synchronous,
                Mask lanes = all_lanes) {
        const TraceStep& step = trace_.steps[index];
        const bool is_source = phase == AccessPhase::async_issue && kind == AccessKind::read;
        const check::MemoryObject& object = step.is_shared && !is_source ? shared_[step.block] : global_;
        for (lanes &= step.lanes; lanes != 0;) {
            const int word = step.index[first_lane(lanes)];
            Mask these = 0;
            for (int lane : Lanes(lanes)) {
                if (step.index[lane] != word) break;
                these |= lane_bit[lane];
            }
            lanes &= ~these;
            check::AccessEvent event{.site = &sites_[index],
                                     .object = &object,
                                     .warp = step.warp,
                                     .bytes = 4,
                                     .mask = these,
                                     .part = these,
                                     .space = object.space,
                                     .kind = kind,
                                     .phase = phase,
                                     .polls = protocols_.roles[index].polls};
            event.offsets.fill(4 * static_cast<u64>(word));
            blocks_[step.block]->access(event);
        }
    }

    const Trace& trace_;
    std::vector<ptx::Site> sites_;  ///< By step.
    std::vector<const ptx::Site*> numbered_;
    check::Protocols protocols_;
    check::MemoryObject global_;
    std::array<check::MemoryObject, trace_blocks> shared_;
    std::array<check::BlockObserver*, trace_blocks> blocks_{};
    std::vector<CopyInFlight> copies_;
    std::vector<RacingSteps> races_;
};

}  // namespace

std::vector<RacingSteps> races_reported(const Trace& trace, bool uses_shortcuts) {
    // Each sees launch after launch, as on a device.
    static check::RaceChecker with_shortcuts(true), without(false);
    return TracePlayer(trace).play(uses_shortcuts ? with_shortcuts : without);
}

}  // namespace runner::test
