#include <fmt/core.h>

#include "device/cpu/check/races.hpp"
#include "device/cpu/check/wording.hpp"
#include "device/cpu/memory/access.hpp"
#include "ptx/facts.hpp"

namespace runner::cpu {
namespace {

/// One side of a race.
struct Side {
    Side(const Block& block, const Record& record)
        : record(record),
          op(block.code.sites[record.site]->detail),
          block_index(block.grid->block_started(record.block)) {}

    const char* verb() const {
        const std::string& opcode = op->instruction->opcode;
        return opcode == "atom" || opcode == "red" ? "updates" : writes(record.kind) ? "writes" : "reads";
    }

    Record record;
    const OpDetail* op;
    u64 block_index;
};

const char* advice(const Side& a, const Side& b) {
    const bool both_write = writes(a.record.kind) && writes(b.record.kind);
    const bool one_line = a.op->instruction->positions.empty() || b.op->instruction->positions.empty() ||
                          a.op->instruction->positions.back().line == b.op->instruction->positions.back().line;
    if (a.block_index != b.block_index)
        return "blocks run in no fixed order: give each its own elements, use atomics, or split the work into two "
               "launches; a flag between blocks needs __threadfence() before it";
    if (both_write && one_line) return "give each thread its own element, or use an atomic such as atomicAdd";
    if (a.record.thread / warp_size == b.record.thread / warp_size)
        return "the threads of a warp do not run in lockstep: put __syncwarp() or __syncthreads() between the two, or "
               "use "
               "an atomic if both update it";
    return "put __syncthreads() between the two, or use an atomic if both update it";
}

void report_absence(Block& block, const OpDetail& barrier, u32 left, u32 waited) {
    block.report({Code::divergent_barrier, &barrier}, left, 1, [&](FindingLog::Entry& entry) {
        entry.finding.message =
            fmt::format("{} exits without reaching this barrier, and races with thread {}, which waits at it",
                        name_thread(block, left), coordinates(position_in(block.grid->launch.block, waited)));
        entry.finding.help =
            "every thread of the block must reach the barrier: move it out of the condition, and do not return before "
            "it";
    });
}

}  // namespace

void RaceChecker::check_absences(const OpDetail& barrier, std::span<const Mask> live) {
    const auto waits = [&](u32 thread) { return (live[thread / warp_size] & lane_bit[thread % warp_size]) != 0; };
    for (const auto& [a, b] : racing_threads_)
        if (waits(a) != waits(b)) report_absence(block_, barrier, waits(a) ? b : a, waits(a) ? a : b);
    racing_threads_.clear();
}

void RaceChecker::report_race(const Access& access, u64 offset, const Record& earlier, const Record& later) {
    Block& block = block_;
    Grid& grid = *block.grid;
    if (access.found_in == Space::global) grid.saw_global_race = true;

    // The write comes first, whichever of the two happened to run first.
    Side first(block, earlier), second(block, later);
    const auto weight = [](const Side& side) {
        return std::tuple(side.record.kind, side.block_index, side.record.thread);
    };
    if (weight(first) < weight(second)) std::swap(first, second);
    const bool one_block = first.block_index == second.block_index;
    const bool provisional = block.speculative || (!one_block && grid.any_speculative);
    const FindingLog::Rank rank{std::max(first.block_index, second.block_index), one_block ? 0 : offset + 1};

    block.log->add(
        {Code::race, first.op, second.op, access.start, provisional}, rank, 1, [&](FindingLog::Entry& entry) {
            Finding& finding = entry.finding;
            const auto where = [&](const Side& side) {
                return side.record.block == block.ordinal
                           ? locate(block, *side.op, side.record.thread)
                           : ptx::user_location(*block.code.module, *side.op->instruction);
            };
            finding.block = position_in(grid.launch.grid, first.block_index);
            finding.thread = position_in(grid.launch.block, first.record.thread);
            finding.location = where(first);
            const Target target{access.found_in, access.region, access.start};
            const int element_bytes =
                access.op.flow == Flow::warp ? access.bytes : AccessMode::of(access.op).element_bytes;
            const std::string other = name_thread(position_in(grid.launch.block, second.record.thread),
                                                  position_in(grid.launch.grid, second.block_index));
            finding.message = fmt::format("{} {} {} and {} {} it, with nothing to order the two",
                                          name_thread(*finding.thread, *finding.block), first.verb(),
                                          name_place(finding, target, offset, element_bytes), other, second.verb());
            finding.notes.push_back({fmt::format("{} {} it here", other, second.verb()), where(second)});
            finding.help = advice(first, second);
        });

    constexpr std::size_t most_pairs = 4096;
    if (const Ordering::Absence* absence = block.order.absence_after(earlier))
        report_absence(block, *absence->barrier, earlier.thread, later.thread);
    else if (one_block && racing_threads_.size() < most_pairs)
        racing_threads_.emplace(earlier.thread, later.thread);
}

}  // namespace runner::cpu
