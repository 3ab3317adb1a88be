#include "device/cpu/execute/barriers.hpp"

#include "check/fault.hpp"
#include "device/cpu/code/lanes.hpp"
#include "device/cpu/execute/block.hpp"

namespace runner::cpu {
namespace {

u32 action_of(const Op& op) { return op.mode & ~barrier_aligned; }

/// The compiler may copy one call, as when it peels a loop.
bool same_source(const Op& a, const Op& b) {
    return std::ranges::equal(a.detail->instruction->positions, b.detail->instruction->positions,
                              [](const ptx::SourcePosition& p, const ptx::SourcePosition& q) {
                                  return p.file == q.file && p.line == q.line && p.column == q.column;
                              });
}

bool partly_there(const std::array<Mask, warp_size>& lanes, std::size_t warps) {
    return std::any_of(lanes.begin(), lanes.begin() + warps, [](Mask each) { return each != 0; });
}

}  // namespace

void Barriers::start() {
    for (int number : Lanes(std::exchange(in_use_, 0))) barriers_[number] = {};
}

void Barriers::check_same_place(const Barrier& barrier, Warp& warp, const Op& op, Mask lanes) const {
    // Specialised warps meet at the other numbers from branches of their own.
    const bool is_syncthreads =
        (op.mode & barrier.first->mode & barrier_aligned) != 0 && barrier.threads == 0 && &barrier == barriers_.data();
    if (!is_syncthreads || same_source(op, *barrier.first)) return;
    block_.report({.kind = check::fault::DifferentBarriers{},
                   .actor = {barrier.first->detail, block_.index, barrier.first_thread},
                   .other = warp.actor(op, first_lane(lanes)),
                   .count = std::popcount(lanes)});
}

void Barriers::arrive(Warp& warp, const Op& op, Mask lanes) {
    const int lane = std::countr_zero(lanes);
    const u32 number = read_lane<u32>(warp.registers, op.in[0], lane) % barriers_.size();
    Barrier& barrier = barriers_[number];
    barrier.threads = read_lane<u32>(warp.registers, op.in[1], lane);
    if (barrier.first == nullptr) {
        barrier.first = &op;
        barrier.first_thread = warp.thread(lane);
        in_use_ |= 1U << number;
    } else if (barrier.first != &op && block_.checking) {
        check_same_place(barrier, warp, op, lanes);
    }
    if (action_of(op) >= barrier_count) {
        const Mask holding = true_lanes(warp.registers, op.in[2]) & lanes;
        barrier.holding += std::popcount(holding);
        barrier.failing += std::popcount(lanes & ~holding);
    }
    if (action_of(op) == barrier_arrive) {
        warp.ready.add(&op + 1, lanes);
        block_.emit(&check::BlockObserver::barrier_arrived,
                    check::ArrivalEvent{op.detail, static_cast<int>(number), warp.index, lanes});
    } else {
        warp.at_barrier.add(&op, lanes);
        barrier.waiting[warp.index] |= lanes;
    }
    barrier.lanes[warp.index] |= lanes;
    count_warp(number, warp);
}

void Barriers::after_exit(Warp& warp) {
    for (int number : Lanes(in_use_)) count_warp(number, warp);
}

bool Barriers::is_for_all(const Barrier& barrier) const {
    return barrier.threads == 0 || ceil_div(barrier.threads, warp_size) == std::ssize(block_.warps);
}

void Barriers::count_warp(u32 number, const Warp& warp) {
    Barrier& barrier = barriers_[number];
    if (barrier.lanes[warp.index] != 0 && (warp.live & ~barrier.lanes[warp.index]) == 0)
        barrier.warps |= 1U << warp.index;
    if (is_for_all(barrier) ? (block_.live_warps & ~barrier.warps) == 0
                            : static_cast<u32>(std::popcount(barrier.warps)) * warp_size >= barrier.threads)
        release(number);
}

void Barriers::release(u32 number) {
    Barrier& barrier = barriers_[number];
    Mask waiting = 0;
    for (int index : Lanes(barrier.warps)) {
        Warp& warp = *block_.warps[index];
        const Mask here = std::exchange(barrier.waiting[index], 0);
        for (const auto [op, lanes] : warp.at_barrier) {
            if ((lanes & here) == 0) continue;
            waiting |= 1U << index;
            warp.ready.add(op + 1, lanes & here);
            if (action_of(*op) < barrier_count) continue;
            u32 result = barrier.holding;
            if (action_of(*op) == barrier_all) result = to_cell(barrier.failing == 0);
            if (action_of(*op) == barrier_any) result = to_cell(barrier.holding != 0);
            write_lanes(warp.registers, op->out[0], lanes & here, [result](int) { return result; });
        }
        warp.at_barrier.remove(here);
        // So that the warps go on in their order.
        warp.paused = true;
        barrier.lanes[index] = 0;
    }
    block_.emit(&check::BlockObserver::barrier, check::BarrierEvent{barrier.first->detail, static_cast<int>(number),
                                                                    barrier.warps, waiting, is_for_all(barrier)});
    // Lanes of a warp that is only partly there stay for the next round.
    barrier.warps = barrier.holding = barrier.failing = 0;
    if (partly_there(barrier.lanes, block_.warps.size())) return;
    barrier.first = nullptr;
    in_use_ &= ~(1U << number);
}

void Barriers::report_deadlock() const {
    const Barrier& barrier = barriers_[std::countr_zero(in_use_)];
    u32 arrived = 0;
    for (const Mask lanes : barrier.lanes) arrived += std::popcount(lanes);
    const u32 expected = barrier.threads != 0 ? barrier.threads : block_.grid->threads;
    block_.report({.kind = check::fault::BarrierNeverFills{arrived, expected},
                   .actor = {barrier.first->detail, block_.index, barrier.first_thread}});
}

}  // namespace runner::cpu
