#pragma once

#include "check/race/barrier_rounds.hpp"
#include "check/race/cluster_races.hpp"
#include "check/race/conflicts.hpp"
#include "check/race/mbarriers.hpp"
#include "check/race/transfers.hpp"

namespace runner::check {

/// The race checker's view of one block. It passes each event to the parts that it concerns: block_accesses.cpp has the
/// accesses, block_async.cpp the asynchronous operations and the cluster, and block_races.cpp the rest.
///
/// Between two barriers most shared arrays are only read. So a read of shared memory is postponed, and is entered in
/// the shadow only if a write comes near it before the next barrier.
class BlockRaces final : public BlockObserver {
public:
    explicit BlockRaces(RaceLaunchState& state) : state_(state) {}

    void join_launch(FaultSink& faults);

    void block_started(const BlockStartEvent& event) override;
    void access(const AccessEvent& event) override;
    void fence(const WarpEvent& event) override;
    void lanes_met(const WarpEvent& event) override;
    void barrier_arrived(const ArrivalEvent& event) override;
    void barrier(const BarrierEvent& event) override;
    void cluster_arrived(const WarpEvent& event) override;
    void cluster_waited(const WarpEvent& event) override;
    void mbarrier(const MbarrierEvent& event) override;
    void async_issued(const AsyncEvent& event) override;
    void async_access(const RangeEvent& event) override;
    void group_committed(const GroupEvent& event) override { groups_.commit(event); }
    void group_waited(const GroupEvent& event) override { groups_.wait(event, order_); }
    void lanes_exited(const WarpEvent& event) override;
    void block_ended() override;

private:
    /// An access from another block to this one's shared memory, which none of its threads has yet waited for.
    struct Visit {
        const ptx::Site* site = nullptr;
        Moment moment;
        MemoryPlace place;
    };

    /// The first thread that ran a store which no barrier can follow.
    struct FinalStore {
        const ptx::Site* site = nullptr;
        u32 thread = 0;
        u64 barriers_before = 0;
    };

    SharedShadow& shadow_of(const MemoryObject& array);
    SharedShadow& start_shadow(const MemoryObject& array);
    BlockRaces& owner_of(int rank) { return rank == own_block ? *this : *cluster_->blocks[rank]; }
    u64 stale_below() const { return std::max<u64>(state_.layout.first_at(settled_), 1); }
    u64 record_for(const AccessEvent& event, u32 access_class, Mask lanes);
    CheckedAccess shared_access(SharedShadow& array, const BlockRaces& owner);
    CheckedAccess global_access(const MemoryObject& object, Shadow& shadow);

    bool postpone(const AccessEvent& event);
    void check_access(const AccessEvent& event);
    bool enter_as_row(const AccessEvent& event);
    void check_global(const AccessEvent& event);
    void check_shared(const AccessEvent& event);
    void pass_flags(const AccessEvent& event, const FlagPlace& place);
    void check_synchronous(CheckedAccess& access);
    void enter_reads_near(SharedShadow& array, const AccessEvent& event, u64 chunks);
    void drop_own_read(SharedShadow& array, const AccessEvent& event) const;
    void enter(SharedShadow& array, const PostponedRead& read);
    void check_skipped_barrier(const AccessEvent& event);

    void check_copy(SharedShadow& array, CheckedAccess& access, u64 chunks);
    void hand_over_copy(SharedShadow& array, const AccessEvent& event, u64 chunks);
    /// The record for a warp's asynchronous access to global memory, whose time leads to its completion.
    u64 deferred_record(const ptx::Site& site, int warp, u32 access_class, std::shared_ptr<Completion> completion);
    void visit(BlockRaces& owner, const ptx::Site& site, int warp, Mask lanes, const MemoryPlace& place);
    void report_visit(const Visit& visit, bool is_early);
    void check_unfinished(SharedShadow& array);

    RaceLaunchState& state_;
    Ordering order_;
    RaceReports reports_{state_};
    FlagProtocol flags_{state_, order_};
    RaceJudge judge_{state_, order_, flags_, reports_};
    ForgottenAccesses forgotten_{state_, order_};
    ConflictFinder conflicts_{state_, order_, judge_, forgotten_};
    TransferChecker transfers_{state_, order_, reports_};
    BarrierRounds rounds_{order_, reports_};

    std::vector<std::unique_ptr<SharedShadow>> shared_;  ///< By the array's number. Null until it is accessed.
    std::vector<std::unique_ptr<SharedShadow>> spare_;   ///< Those of the launch before.
    std::array<Mask, warp_size> touched_shared_{};       ///< By warp, since the last barrier.
    u32 settled_ = 0;  ///< The accesses to shared memory before this time are ordered for every thread.
    /// Not if another block can reach its shared memory, or a thread has used that and exited before a barrier.
    bool can_settle_ = true;

    u64 barriers_ = 0;
    const ptx::Site* last_barrier_ = nullptr;
    std::vector<FinalStore> final_stores_;

    AsyncGroups groups_;
    IssuedOperation issued_;
    u64 issued_record_ = 0;  ///< Once it has accessed global memory.
    bool has_global_completions_ = false;
    std::unordered_map<u64, std::shared_ptr<Completion>> on_mbarriers_;  ///< By the operation's id.
    std::array<std::shared_ptr<Completion>, warp_size> handed_over_;  ///< By warp: copies on their way to an mbarrier.
    std::unordered_map<u64, MbarrierOrder> mbarriers_;                ///< By address.

    std::shared_ptr<ClusterRaces> cluster_;
    u32 rank_ = 0;
    bool has_met_cluster_ = false, has_ended_ = false;
    std::vector<Visit> visits_;
};

}  // namespace runner::check
