#pragma once

#include "check/events.hpp"
#include "device/cpu/code/op.hpp"

namespace runner::cpu {

class Block;

/// Op::mode of a barrier. Its inputs are the barrier's number, the number of threads or 0 for all, and a reduction's
/// predicate.
enum BarrierMode : u32 { barrier_sync, barrier_arrive, barrier_count, barrier_all, barrier_any, barrier_aligned = 8 };

/// A block's 16 barriers. As on a GPU they count warps, and a warp has arrived once all its live lanes have.
class Barriers {
public:
    explicit Barriers(Block& block) : block_(block) {}

    void start();
    void arrive(Warp& warp, const Op& op, Mask lanes);
    /// Those that wait no longer wait for lanes that have left.
    void after_exit(Warp& warp);
    /// When every live thread waits at a barrier.
    void report_deadlock() const;

private:
    struct Barrier {
        std::array<Mask, warp_size> lanes{},
            waiting{};  ///< By warp: those that have arrived, and those of them that stay.
        Mask warps = 0;
        u32 threads = 0;
        u32 holding = 0, failing = 0;  ///< Predicates.
        const Op* first = nullptr;
        u32 first_thread = 0;
    };

    void check_same_place(const Barrier& barrier, Warp& warp, const Op& op, Mask lanes) const;
    bool is_for_all(const Barrier& barrier) const;
    void count_warp(u32 number, const Warp& warp);
    void release(u32 number);

    Block& block_;
    std::array<Barrier, check::barriers_in_block> barriers_;
    Mask in_use_ = 0;
};

}  // namespace runner::cpu
