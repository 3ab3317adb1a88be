#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/pages.hpp"
#include "check/events.hpp"
#include "device/cpu/execute/products_in_flight.hpp"
#include "device/cpu/execute/undefined.hpp"
#include "device/cpu/execute/wait_detector.hpp"
#include "device/cpu/memory/stack.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace runner::check {
struct Actor;
}

namespace runner::cpu {

class Block;

/// The lanes in which a predicate holds.
inline Mask true_lanes(Registers registers, Slot predicate) {
    Mask lanes = 0;
#ifdef __SSE2__
    const __m128i* cells = registers.at<__m128i>(predicate);
    for (int half = 0; half < 2; ++half, cells += 4) {
        const __m128i bytes = _mm_packs_epi16(_mm_packs_epi32(cells[0], cells[1]), _mm_packs_epi32(cells[2], cells[3]));
        lanes |= static_cast<Mask>(_mm_movemask_epi8(bytes)) << 16 * half;
    }
#else
    for (int lane = 0; lane < warp_size; ++lane) lanes |= registers.at<u32>(predicate)[lane] & lane_bit[lane];
#endif
    return lanes;
}

/// Lanes that are at the same operation.
struct Group {
    const Op* op = nullptr;
    Mask lanes = 0;
};

/// A warp's lanes, by the operation that they are at.
class Groups {
public:
    bool empty() const { return count_ == 0; }
    void clear() { count_ = 0; }
    const Group* begin() const { return groups_.data(); }
    const Group* end() const { return groups_.data() + count_; }
    const Group& earliest() const { return groups_[count_ - 1]; }
    Group take_earliest() { return groups_[--count_]; }

    void remove(Mask lanes) {
        int kept = 0;
        for (const Group group : *this)
            if ((group.lanes & ~lanes) != 0) groups_[kept++] = {group.op, group.lanes & ~lanes};
        count_ = kept;
    }

    void add(const Op* op, Mask lanes) {
        if (lanes == 0) return;
        int place = count_;
        while (place > 0 && groups_[place - 1].op < op) --place;
        if (place > 0 && groups_[place - 1].op == op) {
            groups_[place - 1].lanes |= lanes;
            return;
        }
        for (int i = count_++; i > place; --i) groups_[i] = groups_[i - 1];
        groups_[place] = {op, lanes};
    }

private:
    int count_ = 0;
    std::array<Group, warp_size> groups_;  ///< Latest first.
};

/// A cp.async that has read its source, and has not been waited for.
struct PendingCopy {
    const Op* op = nullptr;
    Mask lanes = 0;
    std::array<u32, warp_size> group{};  ///< How many each lane had committed before.
    std::array<u64, warp_size> addresses{};
    std::array<std::byte, warp_size * 16> values{};
    UndefinedBytes shadow;  ///< Of `values`.
};

/// 32 threads, scheduled as on Volta and later: lanes that part may run in any order, each makes progress, and they
/// wait for each other only where an instruction says so.
struct Warp {
    /// Where it stands with HeldSignals.
    enum class Signal : u8 { none, held, released };

    Warp(Block& block, const Executable& code, int index);

    void start();
    bool can_run() const { return signal != Signal::held && (!ready.empty() || !yielded.empty()); }
    /// Until all lanes wait, or for about this many instructions.
    void run(s64 instructions);
    /// Lets lanes go on that wait for others which will never come. False if there are none.
    bool give_up_converging();
    /// Takes these lanes from `at_barrier`. They go on `step` operations after the one that they stopped at.
    void leave_barrier(Mask lanes, int step) {
        for (const Group& group : at_barrier) ready.add(group.op + step, group.lanes & lanes);
        at_barrier.remove(lanes);
    }
    /// Where the lanes that are furthest behind are.
    Group whereabouts() const;

    u16 thread(int lane) const { return index * warp_size + lane; }
    /// A lane at an operation, for a fault.
    check::Actor actor(const Op& op, int lane) const;
    check::WarpEvent event(const Op& op, Mask lanes) const { return {op.detail, index, lanes}; }
    u64 value(Slot slot, int lane) const {
        return code.is_wide(slot) ? registers.at<u64>(slot)[lane] : registers.at<u32>(slot)[lane];
    }
    void set_value(Slot slot, int lane, u64 value) const {
        if (code.is_wide(slot))
            registers.at<u64>(slot)[lane] = value;
        else
            registers.at<u32>(slot)[lane] = value;
    }
    /// Of what the running lanes have read that another thread may change. A loop that reads the same again is waiting.
    void note_poll(u64 digest) { poll_digest_ = (poll_digest_ + digest) * 0x9E3779B97F4A7C15 | 1; }
    /// Lets the present run() go on for at least this many more instructions.
    void extend_slice(s64 instructions) {
        slice_end_ = std::max(slice_end_, executed + instructions);
        paused = false;
    }

    Block& block;
    const Executable& code;
    const int index;
    Registers registers;
    UndefinedValues undefined{*this};
    ProductsInFlight products{*this};
    Mask existing = 0, live = 0;
    s64 executed = 0;
    u64 slept_nanoseconds = 0;  ///< Time that its clock counts, and that took none on the host.
    bool paused = false;        ///< Set to end run() early.
    Signal signal = Signal::none;

    Groups ready;
    Groups yielded;     ///< They wait in a loop, and run again after the others have.
    Groups converging;  ///< At a collective that names lanes which are not there yet.
    Groups at_barrier;  ///< Of the block or of its cluster, or an mbarrier; or waiting for other warps in Warpgroups.

    alignas(64) std::array<std::array<u32, warp_size>, 3> thread_index{};
    std::vector<Stack> stacks;     ///< Empty if the kernel needs none.
    std::size_t deepest_call = 0;  ///< The most frames that one of them has had, if that is many.
    std::vector<PendingCopy> pending_copies;
    std::array<u32, warp_size> committed_copies{};

private:
    void run_group(const Op* op, Mask lanes);
    void announce_stretch(const Op* begin, const Op* end, Mask lanes, Mask leaving) const;
    bool stops_before_signal(const Op& op, Mask active);
    bool is_waiting(Mask lanes);
    void end_slice(Mask lanes);
    Mask members_of(const Op& op, int lane) const {
        return op.flow == Flow::warp ? all_lanes : registers.at<Mask>(op.in[0])[lane];
    }
    bool has_all_members(const Op& op, Mask lanes) const;
    bool release_converged();
    void run_waiting(Mask lanes);
    void run_collective(const Op& op, Mask lanes);

    Pages register_file_;
    const Op* first_work_ = nullptr;  ///< The kernel's first operation that has not moved to the prologue.
    u32 skipped_ = 0;                 ///< The instructions before it, until they are counted.
    u64 poll_digest_ = 0;
    WaitDetector waits_;
    s64 slice_end_ = 0;
    bool polled_in_slice_ = false;
    bool all_had_a_turn_ = false;  ///< Since the lanes in `yielded` did.
    u32 held_back_ = 0;            ///< For how long lanes that are ready have had to let earlier ones run.
};

}  // namespace runner::cpu
