#include "check/race/block_races.hpp"

#include <utility>

namespace runner::check {

void BlockRaces::join_launch(FaultSink& faults) {
    reports_.send_to(faults);
    flags_.start_launch();
    spare_ = std::exchange(shared_, {});
    cluster_.reset();
}

void BlockRaces::block_started(const BlockStartEvent& event) {
    state_.note_start(event);
    const u32 size = state_.launch.cluster_blocks;
    rank_ = event.ordinal % size;
    if (size > 1)
        cluster_ = state_.cluster_of(event.ordinal);
    else if (!cluster_ || state_.ordering.levels != 0)
        cluster_ = std::make_shared<ClusterRaces>(1);
    cluster_->blocks[rank_] = this;

    order_.start(state_.ordering, event.ordinal);
    reports_.start_block();
    flags_.start_block(cluster_->releases);
    judge_.start_block();
    forgotten_.start_block();
    rounds_.clear();
    for (const auto& array : shared_)
        if (array) array->start_block();
    touched_shared_ = {};
    settled_ = 0;
    can_settle_ = size == 1;
    barriers_ = 0;
    final_stores_.clear();

    groups_.clear();
    if (!mbarriers_.empty()) {
        mbarriers_.clear();
        handed_over_ = {};
    }
    if (!on_mbarriers_.empty()) on_mbarriers_.clear();
    has_global_completions_ = has_met_cluster_ = has_ended_ = false;
    visits_.clear();
}

void BlockRaces::block_ended() {
    has_ended_ = true;
    if (order_.has_overflowed()) state_.is_incomplete = true;
    if (has_global_completions_ && !state_.blocks_synchronise) state_.completions.forget(order_.block());
    // A block that failed has had no chance to wait.
    if (!order_.have_all_exited()) return visits_.clear();
    for (const Visit& each : visits_) report_visit(each, false);
    for (const auto& array : shared_)
        if (array) check_unfinished(*array);
    reports_.flush();
}

void BlockRaces::fence(const WarpEvent& event) {
    if (state_.ordering.levels != 0) forgotten_.recall();
    order_.fence(event);
    flags_.fence(event);
}

void BlockRaces::lanes_met(const WarpEvent& event) {
    if (!order_.sync_lanes(event.warp, event.lanes)) forgotten_.recall();
}

void BlockRaces::lanes_exited(const WarpEvent& event) {
    // The block lives until these threads exit, so what they come after has found it alive.
    std::erase_if(visits_, [&](Visit& each) {
        for (int lane : Lanes(each.moment.lanes)) {
            const Moment one{each.moment.block, each.moment.warp, lane_bit[lane], each.moment.time};
            if (order_.lanes_after_any(one, event.warp, event.lanes, Link::timed) == 0) return false;
            each.moment.lanes &= ~lane_bit[lane];
        }
        return true;
    });
    order_.exit(event.warp, event.lanes);
}

void BlockRaces::barrier_arrived(const ArrivalEvent& event) {
    forgotten_.recall();
    rounds_.check(event);
    order_.arrive_at_barrier(event.number, event.warp, event.lanes);
}

void BlockRaces::barrier(const BarrierEvent& event) {
    rounds_.check(event);
    if (!order_.complete_barrier(event)) {
        forgotten_.recall();
        return rounds_.add(event);
    }
    rounds_.clear();
    // A group's own barrier also holds every warp that is left, once the others have exited. They have not skipped it.
    if (event.is_for_all) {
        ++barriers_;
        last_barrier_ = event.site;
    }
    forgotten_.pass_barrier();
    judge_.check_absences(*event.site);
    reports_.flush();

    const int warps = order_.has_absentees() ? static_cast<int>(ceil_div(state_.launch.threads, warp_size)) : 0;
    for (int warp = 0; warp < warps; ++warp) can_settle_ &= (touched_shared_[warp] & order_.absent(warp)) == 0;
    touched_shared_ = {};
    if (!can_settle_) return;
    settled_ = order_.last_barrier();
    cluster_->flags.clear();
    for (const auto& array : shared_) {
        if (!array) continue;
        array->settle();
        transfers_.settle(*array, first_lane(event.waiting));
    }
}

// Threads that leave early are no fault. But one that runs the code after a barrier, and has not been at it, skipped
// it.
void BlockRaces::check_skipped_barrier(const AccessEvent& event) {
    const u32 thread = event.thread(first_lane(event.mask));
    const auto first = std::ranges::find(final_stores_, event.site, &FinalStore::site);
    if (first == final_stores_.end()) return final_stores_.push_back({event.site, thread, barriers_});
    if (std::exchange(first->barriers_before, barriers_) == barriers_) return;
    reports_.add(fault::ExitBeforeBarrier{.races = false}, {last_barrier_, order_.block(), first->thread},
                 {last_barrier_, order_.block(), thread}, {}, true);
}

}  // namespace runner::check
