#include "device/cpu/execute/undefined.hpp"

#include "check/fault.hpp"
#include "device/cpu/execute/access.hpp"
#include "device/cpu/execute/block.hpp"
#include "device/cpu/execute/undefined_bits.hpp"

namespace runner::cpu {
namespace {

ValueUse use_of_first_input(const Op& op) { return op.detail->uses.empty() ? ValueUse::operand : ValueUse::address; }

}  // namespace

void UndefinedValues::reset() {
    if (any_) std::ranges::fill(lanes_, 0);
    any_ = false;
    slots_in_use_ = 0;
    detours_.clear();
    if (!warp_.code.unset_uses.empty()) unset_lanes_.assign(warp_.code.wide_slots.size(), all_lanes);
}

void UndefinedValues::follow_unset(const Op& op, Mask reached, Mask active) {
    const UnsetUse& use = warp_.code.unset_uses[warp_.code.position_of(op)];
    for (const Slot slot : use.reads) {
        Mask& unset = unset_lanes_[Executable::index_of(slot)];
        const Mask reading = unset & (slot == op.guard ? reached : active);
        for (int lane : Lanes(reading))
            set(slot, lane, {all_bits, {op.detail, 0, warp_.thread(lane), UndefinedOrigin::Reason::unset_register}});
        unset &= ~reading;
    }
    for (const Slot slot : use.writes) unset_lanes_[Executable::index_of(slot)] &= ~active;
    for (const Slot slot : use.forgets) unset_lanes_[Executable::index_of(slot)] |= active;
}

void UndefinedValues::mark_division_by_zero(const Op& op, Mask lanes) {
    // After a sample, buffers do not hold their true values.
    if (!warp_.block.checking || warp_.block.grid->follows_sample) return;
    for (int lane : Lanes(lanes & ~lanes_of(op.out[0]))) {
        const UndefinedOrigin origin{.op = op.detail,
                                     .thread = warp_.thread(lane),
                                     .reason = UndefinedOrigin::Reason::division_by_zero,
                                     .change = UndefinedOrigin::Change::computed};
        set(op.out[0], lane, {all_bits, origin});
    }
}

void UndefinedValues::set_lanes(Slot slot, Mask lanes) {
    const Mask before = std::exchange(lanes_[slot / slot_bytes], lanes);
    slots_in_use_ += int{lanes != 0} - int{before != 0};
    any_ = slots_in_use_ > 0 || !detours_.empty();
}

void UndefinedValues::set(Slot slot, int lane, const Undefined& value) {
    const u64 bits = value.bits & bits_of_bytes(warp_.code.value_bytes[Executable::index_of(slot)]);
    if (bits == 0) return clear(slot, lane_bit[lane]);
    // A screen follows unset registers itself, in every block.
    std::atomic<bool>& has_met = warp_.block.grid->met_undefined_value;
    if (value.origin.reason != UndefinedOrigin::Reason::unset_register && !has_met.load(std::memory_order_relaxed))
        has_met.store(true, std::memory_order_relaxed);
    if (lanes_.empty()) {
        lanes_.resize(warp_.code.wide_slots.size());
        values_.resize(lanes_.size());
    }
    auto& values = values_[slot / slot_bytes];
    if (!values) values = std::make_unique<std::array<Undefined, warp_size>>();
    (*values)[lane] = {bits, value.origin};
    set_lanes(slot, lanes_of(slot) | lane_bit[lane]);
}

void UndefinedValues::clear(Slot slot, Mask lanes) {
    if ((lanes_of(slot) & lanes) != 0) set_lanes(slot, lanes_of(slot) & ~lanes);
}

void UndefinedValues::copy(Slot to, Slot from, Mask lanes) {
    for (int lane : Lanes((lanes_of(from) | lanes_of(to)) & lanes)) set(to, lane, at(from, lane));
}

// `if (other > best) best = other;` uses nothing yet, whether it is compiled to a selection or to a branch.
void UndefinedValues::follow_guard(const Op& op, Mask reached) {
    if (op.detail->join == nullptr) return require(op.guard, reached, op, ValueUse::branch);
    for (int lane : Lanes(lanes_of(op.guard) & reached)) detours_.push_back({&op, lane, at(op.guard, lane).origin});
}

void UndefinedValues::end_detours(const Op& op, Mask reached) {
    const auto ending = std::partition(detours_.begin(), detours_.end(), [&](const Detour& detour) {
        return detour.branch->detail->join != &op || (reached & lane_bit[detour.lane]) == 0;
    });
    for (Detour& detour : std::span(ending, detours_.end())) {
        detour.origin.change = UndefinedOrigin::Change::computed;
        for (const Op* skipped = detour.branch; skipped != &op; ++skipped)
            for (const Slot output : skipped->detail->outputs) set(output, detour.lane, {all_bits, detour.origin});
    }
    detours_.erase(ending, detours_.end());
}

// CUB takes `inclusive - own` for an exclusive sum of integers, and the items past a tile's end may be unset.
Mask UndefinedValues::lanes_that_cancel(const Op& op, Mask lanes) const {
    if (op.flow != Flow::sum || op.detail->semantics.operation != Operation::subtract) return 0;
    Mask cancelling = 0;
    for (int lane : Lanes(lanes & lanes_of(op.in[0]) & lanes_of(op.in[1]))) {
        const UndefinedOrigin &a = at(op.in[0], lane).origin, &b = at(op.in[1], lane).origin;
        const bool is_one_variable = a.op == b.op && a.thread == b.thread && a.reason == b.reason;
        if (is_one_variable && a.reason == UndefinedOrigin::Reason::unset_register) cancelling |= lane_bit[lane];
    }
    return cancelling;
}

void UndefinedValues::follow_arithmetic(const Op& op, Mask active) {
    Mask affected = 0;
    for (const Slot input : op.detail->inputs) affected |= lanes_of(input) & active;
    affected &= ~lanes_that_cancel(op, affected);
    if (affected != 0) {
        const std::array<Undefined, warp_size> results = undefined_results(op, warp_, affected);
        for (const Slot output : op.detail->outputs)
            for (int lane : Lanes(affected)) set(output, lane, results[lane]);
    }
    for (const Slot output : op.detail->outputs) clear(output, active & ~affected);
}

void UndefinedValues::consume(const Op& op, Mask active) {
    std::span<const Slot> inputs = op.detail->inputs;
    // The time that a wait may sleep changes no result, and libcu++ leaves it unset for the first try.
    const ptx::Semantics& meaning = op.detail->semantics;
    if (meaning.operation == Operation::mbarrier && meaning.barrier == ptx::BarrierAction::wait)
        inputs = inputs.first(2);
    const bool swaps = meaning.update == ptx::AtomicUpdate::cas;
    for (const Slot& input : inputs) {
        const bool is_first = &input == inputs.data();
        // An atomic on a byte is an atomicCAS on its word, which only carries the other bytes along.
        for (int lane : Lanes(swaps && !is_first ? lanes_of(input) & active : 0)) {
            const Undefined word = at(input, lane);
            const bool is_whole = word.bits == bits_of_bytes(op.detail->semantics.element_bytes);
            if (!is_whole && word.origin.change != UndefinedOrigin::Change::computed) clear(input, lane_bit[lane]);
        }
        require(input, active, op, is_first ? use_of_first_input(op) : ValueUse::operand);
    }
    for (const Slot output : op.detail->outputs) clear(output, active);
}

void UndefinedValues::follow(const Op& op, Mask reached, Mask active) {
    if (!detours_.empty()) end_detours(op, reached);
    if (op.guard != no_slot) follow_guard(op, reached);
    if (op.flow == Flow::own) return require(op.in[0], active, op, use_of_first_input(op));
    if (op.flow == Flow::consume) return consume(op, active);
    if (op.flow != Flow::warp) return follow_arithmetic(op, active);
    for (const Slot output : op.detail->outputs)
        if ((lanes_of(output) & active) != 0 && std::ranges::count(op.detail->inputs, output) == 0)
            clear(output, active);
}

void UndefinedValues::require(Slot slot, Mask lanes, const Op& user, ValueUse use) {
    for (int lane : Lanes(lanes_of(slot) & lanes)) report(at(slot, lane).origin, user, use);
}

void UndefinedValues::report(const UndefinedOrigin& origin, const Op& user, ValueUse use) {
    using enum UndefinedOrigin::Reason;
    Block& block = warp_.block;
    check::Fault fault{.kind = check::fault::UnsetRegister{use}, .actor = {origin.op, block.index, origin.thread}};
    if (origin.reason == absent_lane)
        fault.kind = check::fault::ShuffleFromAbsentLane{use, static_cast<u32>(origin.address)};
    if (origin.reason == division_by_zero) fault.kind = check::fault::DivisionByZero{use};
    if (origin.reason == memory) {
        const AccessTarget target = target_of(block, Space::generic, origin.address);
        fault.kind = check::fault::UninitializedRead{use};
        fault.place = {target.space, target.region, target.start, target.offset_of(origin.address), origin.bytes};
    }
    if (user.detail != origin.op) fault.other = check::Actor{user.detail, block.index, origin.thread};
    block.report(std::move(fault));
    // A block that a sample left out may have written it.
    if (origin.reason == memory && window_of(origin.address) >= first_allocation_window) block.speculate();
}

}  // namespace runner::cpu
