#include "device/cpu/execute/warp.hpp"

#include "check/fault.hpp"
#include "device/cpu/code/lanes.hpp"
#include "device/cpu/execute/block.hpp"

namespace runner::cpu {

Warp::Warp(Block& block, const Executable& code, int index)
    : block(block), code(code), index(index), register_file_(code.register_bytes()) {
    registers.base = register_file_.data();
    *registers.at<Warp*>(no_slot) = this;
    for (const Executable::ConstantSlot& constant : code.constants)
        for (int lane = 0; lane < warp_size; ++lane) set_value(constant.slot, lane, constant.bits);
    const Routine& kernel = code.routines[code.kernel];
    if (kernel.local_bytes > 0 || kernel.parameter_bytes > 0 || !code.calls.empty()) stacks.resize(warp_size);
    for (first_work_ = &code.ops[kernel.entry]; first_work_->run == do_nothing;) ++first_work_;
}

void Warp::start() {
    const Routine& kernel = code.routines[code.kernel];
    for (Groups* groups : {&ready, &yielded, &converging, &at_barrier}) groups->clear();
    const Op* const first = block.grid->observes_instructions ? &code.ops[kernel.entry] : first_work_;
    ready.add(first, existing);
    live = existing;
    skipped_ = first->instructions_before;
    executed = deepest_call = held_back_ = poll_digest_ = 0;
    waits_ = {};
    signal = Signal::none;
    pending_copies.clear();
    for (Stack& stack : stacks) {
        while (!stack.frames.empty()) stack.pop();
        stack.push(kernel, nullptr);
    }
    products.reset();
    undefined.reset();
}

void Warp::run(s64 instructions) {
    while ((all_had_a_turn_ || ready.empty()) && !yielded.empty()) {
        const Group group = yielded.take_earliest();
        ready.add(group.op, group.lanes);
    }
    paused = polled_in_slice_ = false;
    slice_end_ = executed + instructions;
    executed += std::exchange(skipped_, 0);
    while (!paused && (!ready.empty() || (!converging.empty() && release_converged()))) {
        const Group group = ready.take_earliest();
        run_group(group.op, group.lanes);
        if (paused && executed >= slice_end_) end_slice(group.lanes);
    }
    if (!converging.empty() && ready.empty()) release_converged();
    all_had_a_turn_ = ready.empty();
    // A loop that waits may have a barrier in it, and then never uses up a slice.
    block.polled |= polled_in_slice_ && !at_barrier.empty();
}

// At the end of a loop's body that has polled.
bool Warp::is_waiting(Mask lanes) {
    // It may be waiting even if it does not seem to, so it lets the others run sooner.
    constexpr s64 polling_slice = 512;
    slice_end_ = std::min(slice_end_, executed + polling_slice);
    polled_in_slice_ = true;

    const WaitDetector::Sign sign = waits_.end_turn(std::exchange(poll_digest_, 0) + lanes);
    block.moved |= sign == WaitDetector::Sign::changed;
    block.spun |= sign == WaitDetector::Sign::repeated;
    return sign == WaitDetector::Sign::repeated;
}

// The earliest lanes run first, so those of a loop must give way now and then, or the later ones would never run.
void Warp::end_slice(Mask lanes) {
    block.polled |= polled_in_slice_;
    block.worked |= !polled_in_slice_;

    // Letting other lanes ahead keeps the warp apart, so it is seldom done for lanes that show no sign of waiting.
    constexpr u32 most_held_back = 256, slice_with_polls = 64;
    Mask others = 0;
    for (const Groups* groups : {&ready, &converging})
        for (const Group& group : *groups) others |= group.lanes & ~lanes;
    held_back_ += polled_in_slice_ ? slice_with_polls : 1;
    if (others == 0) held_back_ = 0;
    if (held_back_ < most_held_back && yielded.empty()) return;

    held_back_ = 0;
    for (const Group& group : ready) yielded.add(group.op, group.lanes & lanes);
    ready.remove(lanes);
}

[[gnu::noinline]] void Warp::announce_stretch(const Op* begin, const Op* end, Mask lanes, Mask leaving) const {
    const Op* const first = code.ops.data();
    block.emit(
        &check::BlockObserver::instructions_ran,
        check::StretchEvent{static_cast<u32>(begin - first), static_cast<u32>(end - first), index, lanes, leaving});
}

// The whole warp stops, so that its lanes part and meet just as in any other order.
[[gnu::noinline]] bool Warp::stops_before_signal(const Op& op, Mask active) {
    if (active == 0 || op.detail->uses.empty() || !code.protocols.roles[op.detail->number].signals) return false;
    if (std::exchange(signal, Signal::none) == Signal::released) return false;
    block.grid->held_signals.hold(*this);
    paused = true;
    return true;
}

void Warp::run_group(const Op* op, Mask lanes) {
    const Op* const first = code.ops.data();
    const Op* const nowhere = first + code.ops.size();
    const Registers file = registers;
    // On reaching this, the lanes that wait there or before it go first.
    const Op* others = ready.empty() ? nowhere : ready.earliest().op;
    const Op* begin = op;  // Of the stretch that is yet to be counted.
    const bool is_observed = block.grid->observes_instructions;
    const bool holds_signals = block.grid->order == WarpOrder::late_signals;
    const bool follows_unset = block.checking && !code.unset_uses.empty();

    for (;;) {
        while (op->plain > undefined.any()) {
            op->run(*op, file, lanes);
            ++op;
        }
        Mask active = lanes;
        if (op->guard != no_slot) active &= true_lanes(file, op->guard) ^ (op->guard_negated ? all_lanes : 0);
        if (op >= others || (holds_signals && stops_before_signal(*op, active))) {
            executed += op->instructions_before - begin->instructions_before;
            if (is_observed) [[unlikely]]
                announce_stretch(begin, op, lanes, 0);
            return ready.add(op, lanes);
        }
        if (follows_unset) [[unlikely]]
            undefined.follow_unset(*op, lanes, active);
        if (undefined.any()) [[unlikely]]
            undefined.follow(*op, lanes, active);
        if (products.holds_registers() && active != 0) [[unlikely]]
            products.follow(*op, active);
        if (active == 0 || op->control == Control::none) {
            if (active != 0) op->run(*op, file, active);
            ++op;
            continue;
        }
        if (op->control == Control::converge && has_all_members(*op, active)) {
            run_collective(*op++, active);
            continue;
        }

        executed += op->instructions_before + 1 - begin->instructions_before;
        if (is_observed) [[unlikely]]
            announce_stretch(begin, op + 1, lanes, active);
        ready.add(op + 1, lanes & ~active);
        if (op->control == Control::converge) return converging.add(op, active);
        if (op->control == Control::transfer) {
            paused = executed >= slice_end_;
            return op->run(*op, file, active);
        }
        const Op* const target = first + op->immediate;
        if (target <= op && (poll_digest_ != 0 || executed >= slice_end_)) {
            if (poll_digest_ != 0 && is_waiting(active)) return yielded.add(target, active);
            paused = executed >= slice_end_;
            if (paused) return ready.add(target, active);
        }
        if (active != lanes) others = op + 1;
        if (target >= others) return ready.add(target, active);
        begin = op = target;
        lanes = active;
    }
}

check::Actor Warp::actor(const Op& op, int lane) const { return {op.detail, block.index, thread(lane)}; }

Group Warp::whereabouts() const {
    for (const Groups* groups : {&yielded, &ready, &converging, &at_barrier})
        if (!groups->empty()) return groups->earliest();
    return {};
}

}  // namespace runner::cpu
