#pragma once

#include "device/cpu/execute/block.hpp"
#include "device/cpu/execute/cluster_barrier.hpp"

namespace runner::cpu {

/// Blocks that run together, and can reach each other's shared memory. In a launch without clusters each block is one.
/// One host thread owns it, and uses it again for cluster after cluster and launch after launch.
class Cluster {
public:
    using RunState = Block::RunState;

    /// Readies it for the clusters of a launch. Their faults will go to `log`.
    void join(Grid& launch, check::FaultLog& log);
    /// `flat_index` is among the grid's clusters, and `ordinal` among those that are run.
    void start(u64 flat_index, u64 ordinal);
    /// Runs the blocks in turn, for about this many instructions. It is never `stuck`: that is reported, and aborts it.
    RunState run(s64 instructions);

    u32 size() const { return blocks_.size(); }
    Block& block(u32 rank) const { return *blocks_[rank]; }
    /// The first block that has not ended. There must be one.
    Block& first_running() const { return block(first_lane(running_)); }
    /// How often a block was waiting, and then saw a change in what it polls.
    u64 wake_ups() const;
    /// Threads that wait at mbarriers may have more luck now.
    void note_mbarrier_change() { fruitless_tries_ = 0; }

    /// The thread uses an mbarrier that nothing has initialised. It is halted, and the others show what the fault is: a
    /// race if one of them initialises the barrier meanwhile. This throws LanesHalted.
    [[noreturn]] void halt_at_unset_mbarrier(const ThreadAt& thread, const ObjectPlace& place);
    /// Before an mbarrier is initialised. The thread fails if another has been halted at it.
    void check_not_used_early(const ThreadAt& initialiser, const ObjectPlace& place) const;

    u64 index = 0;
    Dim3 position;  ///< Among the grid's clusters.
    s64 executed = 0;
    /// In a sample: it may be acting on what it would not have seen in a full run.
    bool speculative = false;
    int held_warps = 0;           ///< By HeldSignals.
    bool awaits_release = false;  ///< None of its threads can run until one of those warps does.
    ClusterBarrier barrier{*this};

private:
    struct EarlyUse {
        ThreadAt thread;
        ObjectPlace mbarrier;
    };

    RunState run_blocks_once(s64 instructions);
    std::vector<Mbarrier*> awaited_mbarriers() const;
    /// When no thread can run: lets some go on without what they wait for. False if there are none to let go.
    bool unstick();
    /// Reports a wait in wgmma or setmaxnreg that cannot end, and lets it go on. False if there is none.
    bool give_up_on_warpgroups();
    void report_unset_mbarrier() const;
    void report_deadlock() const;

    std::vector<std::unique_ptr<Block>> blocks_;  ///< By rank.
    Mask running_ = 0;                            ///< A bit for each block that has not ended.
    std::vector<EarlyUse> early_uses_;
    int fruitless_tries_ = 0;
    u32 waiting_rounds_ = 0;
};

}  // namespace runner::cpu
