#include <utility>

#include "check/race/block_races.hpp"

namespace runner::check {

void BlockRaces::async_issued(const AsyncEvent& event) {
    issued_ = {{event.site, order_.block(), static_cast<u32>(event.warp * warp_size + first_lane(event.lanes))},
               event.warp,
               event.lanes};
    issued_record_ = 0;
    if (event.queue) {
        issued_.ends = groups_.open_group(*event.queue, event.warp, event.lanes);
        return;
    }
    const auto done = std::make_shared<Completion>();
    done->is_on_mbarrier = true;
    issued_.ends = {done, done};
    on_mbarriers_[event.id] = done;
}

u64 BlockRaces::deferred_record(const ptx::Site& site, int warp, u32 access_class,
                                std::shared_ptr<Completion> completion) {
    // A time of its own.
    order_.stamp(warp, 0);
    const u32 time = order_.tick();
    order_.stamp(warp, 0);
    state_.completions.add(order_.block(), time, std::move(completion));
    has_global_completions_ = true;
    return state_.layout.pack(order_.block(), warp, access_class, site.number, time);
}

void BlockRaces::async_access(const RangeEvent& event) {
    if (event.ranges.empty()) return;
    const ptx::Site& site = *issued_.issuer.site;
    if (event.object->space == ptx::Space::shared) {
        BlockRaces& owner = owner_of(event.owner);
        if (&owner != this && (owner.has_ended_ || !has_met_cluster_))
            visit(owner, site, issued_.warp, issued_.lanes, place_in(*event.object, event.ranges[0].offset, 1));
        transfers_.check_and_add(owner.shadow_of(*event.object), issued_, event, owner.stale_below());
    } else if (writes(event.kind) || event.object->reach.written) {
        const AccessClasses::OfSite& classes = state_.classes.of(site);
        const u32 access_class = writes(event.kind) ? classes.pending : classes.read;
        if (issued_record_ == 0) issued_record_ = deferred_record(site, issued_.warp, access_class, issued_.ends.done);
        CheckedAccess access = global_access(*event.object, state_.shadows.of(event));
        access.record = issued_record_;
        for (const ByteRange& range : event.ranges)
            if (range.bytes > 0) conflicts_.check_range(access, first_lane(issued_.lanes), range);
    }
    reports_.flush();
}

void BlockRaces::hand_over_copy(SharedShadow& array, const AccessEvent& event, u64 chunks) {
    // The shadow no longer has it, so reads here can be postponed again.
    array.written_chunks = array.stored_chunks | array.chunks_in_flight();
    std::shared_ptr<Completion>& done = handed_over_[event.warp];
    if (!done) done = std::make_shared<Completion>();
    std::array<ByteRange, warp_size> ranges;
    for (int lane = 0; lane < warp_size; ++lane) ranges[lane] = {event.offsets[lane], static_cast<u64>(event.bytes)};
    const RaceSide issuer{event.site, order_.block(), event.thread(first_lane(event.mask))};
    AsyncTransfer transfer{issuer, AccessKind::write, done, {}, chunks};
    transfer.cells.add(ranges);
    transfers_.add(array, std::move(transfer));
}

void BlockRaces::mbarrier(const MbarrierEvent& event) {
    BlockRaces& owner = owner_of(event.owner);
    const bool is_own = &owner == this;
    const MemoryPlace place = place_in(*event.object, event.offset, sizeof(u64));
    MbarrierOrder& barrier = owner.mbarriers_[event.object->address + event.offset];

    if (event.action == MbarrierAction::arrive || event.action == MbarrierAction::pass) {
        visit(owner, *event.site, event.warp, event.lanes, place);
        if (const std::optional<RaceSide> init = barrier.find_unordered_init(event, order_, is_own)) {
            const u32 thread = event.warp * warp_size + first_lane(event.lanes);
            reports_.add(fault::Race{.cause = fault::Race::Cause::mbarrier_not_ready}, *init,
                         {event.site, order_.block(), thread}, place, false);
        }
    }
    switch (event.action) {
        case MbarrierAction::init: barrier = {*event.site, order_.moment(event.warp, event.lanes)}; break;
        case MbarrierAction::invalidate: barrier = {}; break;
        case MbarrierAction::arrive:
            forgotten_.recall();
            barrier.arrive(event, order_, is_own);
            break;
        case MbarrierAction::arrive_after_copies:
            for (auto& reading : groups_.pending_copies(event.warp, event.lanes))
                barrier.complete(event, std::move(reading));
            if (std::shared_ptr<Completion> done = std::move(handed_over_[event.warp])) {
                groups_.add_to_first_group(event.warp, event.lanes, done);
                barrier.complete(event, std::move(done));
            }
            break;
        case MbarrierAction::complete_operation:
            if (auto operation = on_mbarriers_.extract(event.id))
                barrier.complete(event, std::move(operation.mapped()));
            break;
        case MbarrierAction::pass: barrier.pass(event, order_); break;
    }
    reports_.flush();
}

void BlockRaces::cluster_arrived(const WarpEvent& event) {
    forgotten_.recall();
    cluster_->arrived[rank_][event.warp] |= event.lanes;
    order_.arrive(cluster_->open, event, true);
}

void BlockRaces::cluster_waited(const WarpEvent& event) {
    // The first wait to return tells that the phase is over.
    if ((cluster_->arrived[rank_][event.warp] & event.lanes) != 0) {
        cluster_->completed = std::exchange(cluster_->open, {});
        for (auto& of_block : cluster_->arrived) of_block = {};
    }
    order_.pass(cluster_->completed, event);
    has_met_cluster_ = true;
}

void BlockRaces::visit(BlockRaces& owner, const ptx::Site& site, int warp, Mask lanes, const MemoryPlace& place) {
    if (&owner == this) return;
    const Visit made{&site, order_.moment(warp, lanes), place};
    // Anything that has come from the other block shows that it has started.
    const Moment start{owner.order_.block(), 0, all_lanes, 0};
    if (!has_met_cluster_ && order_.lanes_after_any(start, warp, lanes, Link::timed) != lanes)
        return report_visit(made, true);
    if (owner.has_ended_) {
        if (owner.order_.have_all_exited()) report_visit(made, false);
        return;
    }
    std::erase_if(owner.visits_, [&](const Visit& earlier) {
        return earlier.site == &site && earlier.moment.block == order_.block() && earlier.moment.warp == warp &&
               (earlier.moment.lanes & ~lanes) == 0;
    });
    owner.visits_.push_back(made);
}

void BlockRaces::report_visit(const Visit& visit, bool is_early) {
    const Moment& moment = visit.moment;
    reports_.add(fault::ExitedBlock{is_early}, {visit.site, moment.block, moment.thread(first_lane(moment.lanes))}, {},
                 visit.place, false, std::popcount(moment.lanes));
}

// As the block exits. Where an access has already met such a copy, that says it better.
void BlockRaces::check_unfinished(SharedShadow& array) {
    for (const AsyncTransfer& transfer : array.transfers) {
        // A product that is not waited for has no result, and any use of its accumulators is a fault of its own.
        const ptx::Operation operation = transfer.issuer.site->semantics.operation;
        if (transfer.completion->is_waited_for() || operation == ptx::Operation::matrix_product) continue;
        const MemoryPlace place = place_in(*array.object, transfer.cells.first(), 1);
        const fault::NeverWaitedFor unfinished{writes(transfer.kind), transfer.completion->is_on_mbarrier};
        const bool is_harmless = operation == ptx::Operation::async_copy || unfinished.is_bulk_store();
        if (transfer.issuer.block != order_.block())
            reports_.add(fault::ExitedBlock{}, transfer.issuer, {}, place, false);
        else if (!reports_.has_race_in_flight())
            reports_.add(unfinished, transfer.issuer, {}, place, is_harmless);
    }

    if (array.copies_in_flight == 0 || reports_.has_race_in_flight()) return;
    for (u64 granule = 0; granule < array.shadow.granules; ++granule) {
        for_each_record(array.shadow, granule, state_.layout.first_at(state_.layout.last_time()),
                        [&](const WarpRecord& copy) {
                            const ptx::Site& site = state_.site_of(copy.record);
                            const u64 offset = granule << array.shadow.granule_bits;
                            if (state_.class_of(copy.record).timing != AccessClass::Timing::in_flight ||
                                offset % site.semantics.bytes() != 0)
                                return;
                            const Moment moment = state_.layout.moment_of(copy);
                            reports_.add(fault::NeverWaitedFor{.writes = true},
                                         {&site, moment.block, moment.thread(first_lane(copy.lanes))}, {},
                                         place_in(*array.object, offset, site.semantics.element_bytes), true);
                        });
    }
}

}  // namespace runner::check
