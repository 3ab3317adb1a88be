#include "device/cpu/decode/conditional_uses.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "device/cpu/decode/value_spread.hpp"

namespace runner::cpu {
namespace {

constexpr std::size_t most_prelude_ops = 48;
constexpr int most_conjunctions = 16;
constexpr std::ptrdiff_t farthest_use = 512;

bool reads_clock(const Op& op) {
    return std::ranges::any_of(op.detail->instruction->operands, [](const ptx::Operand& operand) {
        return starts_with_any(operand.name, {"%clock", "%globaltimer"});
    });
}

/// Whether it can be run ahead of its time.
bool is_simple(const DataFlow& flow, const Op& op) {
    using enum Operation;
    const bool is_known = op.detail->semantics.is({compare, move, convert, add, subtract, multiply, multiply_add,
                                                   select, shift_left, shift_right, bit_and, bit_or, bit_not, load}) ||
                          is_one_of(op.detail->instruction->opcode, {"xor", "bfe", "min", "max"});
    return is_known && is_pure(flow, op) && !reads_clock(op);
}

class ConditionFinder {
public:
    /// Unless the value `stays_close`, only what is fixed for a thread's whole life can be a condition.
    ConditionFinder(const Executable& code, const DataFlow& flow, const Op& load, const ValueSpread& spread,
                    bool stays_close)
        : code_(code), flow_(flow), load_(load), spread_(spread), stays_close_(stays_close) {}

    std::optional<ConditionalUses> find() {
        found_.sources = spread_.sources;
        for (const Op* use : spread_.uses) {
            std::vector<UseCondition>& conditions = found_.uses.emplace_back();
            add_conditions_of(*use, conditions);
            if (conditions.empty()) return std::nullopt;
        }
        std::ranges::sort(found_.prelude);
        return std::move(found_);
    }

private:
    bool has_value(Slot slot) const { return spread_.values.contains(slot); }

    /// Whether the slot's value at `user` can be had at the load. The operations that this takes go to `needed`.
    bool is_settled(Slot slot, const Op& user, std::vector<const Op*>& needed) const {
        if (has_value(slot) || flow_.is_accumulator(slot)) return false;
        const std::vector<const Op*>& writers = flow_.writers_of(slot);
        if (std::ranges::none_of(writers, [&](const Op* writer) { return &load_ <= writer && writer < &user; }))
            return true;
        const Op& writer = *writers[0];
        if (std::ranges::count(needed, &writer) > 0) return true;
        if (!is_simple(flow_, writer) || needed.size() == most_prelude_ops) return false;
        needed.push_back(&writer);
        return std::ranges::all_of(writer.detail->inputs,
                                   [&](Slot input) { return is_settled(input, writer, needed); });
    }

    /// Whether the slot follows from constants, parameters and the thread's place alone. All the operations on the way
    /// go to `needed`, since other lanes may not have run them yet.
    bool is_fixed(Slot slot, const Op& user, std::vector<const Op*>& needed) const {
        const std::vector<const Op*>& writers = flow_.writers_of(slot);
        if (writers.empty()) return flow_.constant_in(slot).has_value();
        const Op& writer = *writers[0];
        if (has_value(slot) || &writer >= &user || !is_simple(flow_, writer)) return false;
        if (std::ranges::count(needed, &writer) > 0) return true;
        if (needed.size() == most_prelude_ops) return false;
        needed.push_back(&writer);
        return std::ranges::all_of(writer.detail->inputs, [&](Slot input) { return is_fixed(input, writer, needed); });
    }

    /// Adds that the predicate must be so at `user`, or as much of that as can be told at the load. If `user` does not
    /// `follow` the load in the same round of every loop, that is only what is fixed.
    void add(const UseCondition& condition, const Op& user, bool follows, std::vector<UseCondition>& conditions) {
        const Slot predicate = condition.predicate;
        std::vector<const Op*> needed;
        if (follows ? is_settled(predicate, user, needed) : is_fixed(predicate, user, needed)) {
            std::erase_if(needed, [&](const Op* op) { return std::ranges::count(found_.prelude, op) > 0; });
            if (found_.prelude.size() + needed.size() <= most_prelude_ops) {
                append(found_.prelude, needed);
                return conditions.push_back(condition);
            }
        }
        const std::vector<const Op*>& writers = flow_.writers_of(predicate);
        if (!condition.holds || writers.size() != 1) return;
        const Op& both = *writers[0];
        const bool is_conjunction =
            both.detail->semantics.operation == Operation::bit_and && both.detail->inputs.size() == 2;
        if (!is_conjunction || !is_pure(flow_, both) || &both >= &user || ++conjunctions_ > most_conjunctions) return;
        for (const Slot part : both.detail->inputs) add({part, true}, both, follows && &both > &load_, conditions);
    }

    bool follows_in_same_round(const Op& use) const {
        if (!stays_close_ || &use - &load_ > farthest_use) return false;
        const auto is_between = [&](std::size_t i) {
            return code_.position_of(load_) < i && i <= code_.position_of(use);
        };
        const auto runs_again = [&](const DataFlow::Stretch& loop) {
            return is_between(loop.begin) || is_between(loop.end);
        };
        const auto jumps = [](const Op& op) { return op.detail->semantics.operation == Operation::indexed_branch; };
        return std::ranges::none_of(flow_.loops(), runs_again) && std::none_of(&load_, &use, jumps);
    }

    void add_branches_before(const Op& use, std::vector<UseCondition>& conditions) {
        // A branch stands in the way only if no earlier one leads past it to the use.
        const Op* bypassed_to = &load_;
        for (const Op* op = &load_ + 1; op < &use; ++op) {
            const bool branches = op->control == Control::branch;
            const bool leaves = op->control == Control::transfer && op->detail->semantics.operation == Operation::leave;
            const Op* target = branches ? &code_.ops[op->immediate] : nullptr;
            if ((leaves || (branches && target > &use)) && op->guard != no_slot && op >= bypassed_to)
                add({op->guard, op->guard_negated}, *op, true, conditions);
            if (branches && target <= &use) bypassed_to = std::max(bypassed_to, target);
        }
    }

    void add_conditions_of(const Op& use, std::vector<UseCondition>& conditions) {
        const bool follows = follows_in_same_round(use);
        conjunctions_ = 0;
        if (follows) add_branches_before(use, conditions);
        if (use.guard != no_slot) add({use.guard, !use.guard_negated}, use, follows, conditions);
        const bool selects = use.flow == Flow::select && !has_value(use.guard) && !has_value(use.in[2]);
        if (selects && has_value(use.in[0]) != has_value(use.in[1]))
            add({use.in[2], has_value(use.in[0])}, use, follows, conditions);
    }

    const Executable& code_;
    const DataFlow& flow_;
    const Op& load_;
    const ValueSpread& spread_;
    const bool stays_close_;
    int conjunctions_ = 0;  ///< Taken apart for the present use.
    ConditionalUses found_;
};

std::optional<ConditionalUses> conditions_for(const Executable& code, const DataFlow& flow, const Op& load,
                                              const ValueSpread& spread) {
    const bool may_stay_close = !spread.goes_back && spread.sources.empty();
    std::optional<ConditionalUses> found = ConditionFinder(code, flow, load, spread, may_stay_close).find();
    // This test costs the most, so it comes last.
    if (!found || !may_stay_close || !outlasts_round(code, flow, load, spread)) return found;
    return ConditionFinder(code, flow, load, spread, false).find();
}

}  // namespace

std::vector<ConditionalUses> find_conditional_uses(const Executable& code, const DataFlow& flow, const Op& load) {
    using enum ValueSpread::Extent;
    // Far from its load, a value can be dropped only by a predicate on the very store.
    const bool patient = flow.has_predicated_writes();
    const std::optional<ValueSpread> spreads[] = {follow_value(flow, load, near, patient),
                                                  follow_value(flow, load, far, patient)};
    const bool are_alike = spreads[0] && spreads[1] && spreads[0]->uses == spreads[1]->uses;
    std::vector<ConditionalUses> ways;
    for (const std::optional<ValueSpread>& spread : std::span(spreads).first(are_alike ? 1 : 2))
        if (auto found = spread ? conditions_for(code, flow, load, *spread) : std::nullopt)
            ways.push_back(std::move(*found));
    return ways;
}

}  // namespace runner::cpu
