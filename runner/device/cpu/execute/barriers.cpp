#include "device/cpu/execute/barriers.hpp"

#include <fmt/core.h>

#include "device/cpu/check/wording.hpp"
#include "device/cpu/execute/block.hpp"
#include "device/cpu/instructions/lanes.hpp"

namespace runner::cpu {
namespace {

constexpr const char* same_barrier_help =
    "every thread of the block must reach the same __syncthreads(): move it out of the condition, and give loops "
    "around it the same count in all threads";

u32 action_of(const Op& op) { return op.mode & ~barrier_aligned; }

/// The compiler may copy one call, as when it peels a loop.
bool same_source(const Op& a, const Op& b) {
    return std::ranges::equal(a.detail->instruction->positions, b.detail->instruction->positions,
                              [](const ptx::SourcePosition& p, const ptx::SourcePosition& q) {
                                  return p.file == q.file && p.line == q.line && p.column == q.column;
                              });
}

}  // namespace

void Barriers::start() {
    for (int number : Lanes(std::exchange(in_use_, 0))) barriers_[number] = {};
}

void Barriers::check_same_place(const Barrier& barrier, Warp& warp, const Op& op, Mask lanes) const {
    const bool is_syncthreads = (op.mode & barrier.first->mode & barrier_aligned) != 0 && barrier.threads == 0;
    if (!is_syncthreads || same_source(op, *barrier.first)) return;
    const u32 thread = warp.thread(std::countr_zero(lanes));
    block_.report({Code::divergent_barrier, barrier.first->detail}, barrier.first_thread, std::popcount(lanes),
                  [&](FindingLog::Entry& entry) {
                      const std::string other = "thread " + coordinates(position_in(block_.grid->launch.block, thread));
                      entry.finding.message = fmt::format("{} waits at this barrier while {} waits at another",
                                                          name_thread(block_, barrier.first_thread), other);
                      entry.finding.notes.push_back({other + " waits here", locate(block_, *op.detail, thread)});
                      entry.finding.help = same_barrier_help;
                  });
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

void Barriers::count_warp(u32 number, const Warp& warp) {
    Barrier& barrier = barriers_[number];
    if (barrier.lanes[warp.index] != 0 && (warp.live & ~barrier.lanes[warp.index]) == 0)
        barrier.warps |= 1U << warp.index;
    const bool for_all = barrier.threads == 0 || ceil_div(barrier.threads, warp_size) == std::ssize(block_.warps);
    if (for_all ? (block_.live_warps & ~barrier.warps) == 0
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
            const u32 result =
                action_of(*op) == barrier_count
                    ? barrier.holding
                    : to_cell(action_of(*op) == barrier_all ? barrier.failing == 0 : barrier.holding != 0);
            write_lanes(warp.registers, op->out[0], lanes & here, [result](int) { return result; });
        }
        warp.at_barrier.remove(here);
        // So that the warps go on in their order.
        warp.paused = true;
        barrier.lanes[index] = 0;
    }
    if (block_.checking) block_.order_at_barrier(*barrier.first->detail, barrier.warps, waiting);
    // Lanes of a warp that is only partly there stay for the next round.
    barrier.warps = barrier.holding = barrier.failing = 0;
    if (std::ranges::any_of(barrier.lanes, [](Mask lanes) { return lanes != 0; })) return;
    barrier.first = nullptr;
    in_use_ &= ~(1U << number);
}

void Barriers::report_deadlock() const {
    const Barrier& barrier = barriers_[std::countr_zero(in_use_)];
    int arrived = 0;
    for (const Mask lanes : barrier.lanes) arrived += std::popcount(lanes);
    block_.report({Code::divergent_barrier, barrier.first->detail}, barrier.first_thread, 1,
                  [&](FindingLog::Entry& entry) {
                      entry.finding.message = fmt::format(
                          "{} waits at this barrier for ever: {} of {} threads arrive, and the others have exited or "
                          "wait elsewhere",
                          name_thread(block_, barrier.first_thread), arrived,
                          barrier.threads != 0 ? barrier.threads : block_.grid->threads);
                      entry.finding.help = same_barrier_help;
                  });
}

}  // namespace runner::cpu
