#include "device/cpu/decode/value_spread.hpp"

#include <algorithm>

#include "ptx/shuffle.hpp"

namespace runner::cpu {
namespace {

constexpr std::size_t most_followed_slots = 64, most_slots_with_patience = 2048, most_conditional_uses = 64;

bool only_sets_registers(const Op& op) {
    return op.control == Control::none && op.detail->uses.empty() && !op.detail->outputs.empty() &&
           op.flow != Flow::warp && op.flow != Flow::consume && op.flow != Flow::own;
}

/// Whether the operation hands the slot's value to other lanes, and does nothing else with it.
bool passes_between_lanes(const Op& op, Slot slot) {
    if (op.control != Control::converge || !op.detail->semantics.is({Operation::shuffle, Operation::warp_reduction}))
        return false;
    return op.in[1] == slot && op.guard != slot && std::ranges::count(op.detail->inputs, slot) == 1;
}

/// The lanes that this lane may read from.
Mask sources_of(const DataFlow& flow, const Op& collective, int lane) {
    using enum ptx::ShuffleMode;
    if (collective.detail->semantics.operation != Operation::shuffle) return all_lanes;
    const std::optional<u64> distance = flow.constant_in(collective.in[2]), bounds = flow.constant_in(collective.in[3]);
    if (!distance || !bounds) return all_lanes;
    constexpr std::pair<const char*, ptx::ShuffleMode> modes[] = {
        {"up", up}, {"down", down}, {"bfly", butterfly}, {"idx", indexed}};
    for (const auto& [name, mode] : modes)
        if (collective.detail->instruction->has(name))
            return lane_bit[ptx::shuffle_source(mode, lane, static_cast<s32>(*distance), static_cast<s32>(*bounds))
                                .lane];
    return all_lanes;
}

class ValueFollower {
public:
    ValueFollower(const DataFlow& flow, const Op& load, ValueSpread::Extent extent)
        : flow_(flow), load_(load), is_far_(extent == ValueSpread::Extent::far) {}

    std::optional<ValueSpread> follow(bool patient) {
        add_outputs(load_);
        while (!unfollowed_.empty()) {
            const Slot slot = unfollowed_.back();
            unfollowed_.pop_back();
            if (flow_.is_accumulator(slot)) return std::nullopt;
            for (const Op* user : flow_.users_of(slot)) visit(*user, slot);
            if (!patient && (spread_.goes_back || !spread_.sources.empty())) return std::nullopt;
            if (spread_.values.size() > (patient ? most_slots_with_patience : most_followed_slots)) return std::nullopt;
            if (spread_.uses.size() > most_conditional_uses) return std::nullopt;
        }
        return std::move(spread_);
    }

private:
    void add_outputs(const Op& op) {
        for (const Slot output : op.detail->outputs)
            if (spread_.values.insert(output).second) unfollowed_.push_back(output);
    }

    void visit(const Op& user, Slot slot) {
        spread_.goes_back |= &user <= &load_;
        if (is_far_ ? only_sets_registers(user) : is_pure(flow_, user) && user.flow != Flow::select) {
            add_outputs(user);
        } else if (is_far_ && passes_between_lanes(user, slot)) {
            spread_.sources.resize(warp_size);
            for (int lane = 0; lane < warp_size; ++lane) spread_.sources[lane] |= sources_of(flow_, user, lane);
            add_outputs(user);
        } else if (is_far_ && skips_only_arithmetic(user)) {
            for (const Op* op = &user; op != user.detail->join; ++op) add_outputs(*op);
        } else if (std::ranges::count(spread_.uses, &user) == 0) {
            spread_.uses.push_back(&user);
        }
    }

    /// As the branches inside a maths function do.
    static bool skips_only_arithmetic(const Op& branch) {
        const auto has_no_effect = [](const Op& op) {
            return op.control == Control::branch || only_sets_registers(op);
        };
        return branch.detail->join != nullptr && std::all_of(&branch, branch.detail->join, has_no_effect);
    }

    const DataFlow& flow_;
    const Op& load_;
    const bool is_far_;
    std::vector<Slot> unfollowed_;
    ValueSpread spread_;
};

/// Whether some way from the loop's header reads the slot before it sets it.
bool is_live_at_header(const Executable& code, const DataFlow::Stretch& loop, Slot slot) {
    std::vector<bool> is_reached(loop.end - loop.begin);
    std::vector<std::size_t> work{loop.begin};
    while (!work.empty()) {
        const std::size_t position = work.back();
        work.pop_back();
        if (position < loop.begin || position >= loop.end || is_reached[position - loop.begin]) continue;
        is_reached[position - loop.begin] = true;
        const Op& op = code.ops[position];
        if (op.guard == slot || std::ranges::count(op.detail->inputs, slot) > 0) return true;
        if (op.detail->semantics.operation == Operation::indexed_branch) return true;
        if (op.guard == no_slot && std::ranges::count(op.detail->outputs, slot) > 0) continue;
        if (op.control == Control::branch) work.push_back(op.immediate);
        if (op.control != Control::branch || op.guard != no_slot) work.push_back(position + 1);
    }
    return false;
}

}  // namespace

bool is_pure(const DataFlow& flow, const Op& op) {
    const auto is_own = [&](Slot slot) { return flow.writers_of(slot).size() == 1 && !flow.is_accumulator(slot); };
    return only_sets_registers(op) && op.guard == no_slot && std::ranges::all_of(op.detail->outputs, is_own);
}

std::optional<ValueSpread> follow_value(const DataFlow& flow, const Op& load, ValueSpread::Extent extent,
                                        bool patient) {
    return ValueFollower(flow, load, extent).follow(patient);
}

bool outlasts_round(const Executable& code, const DataFlow& flow, const Op& load, const ValueSpread& spread) {
    const std::size_t position = code.position_of(load);
    return spread.goes_back || std::ranges::any_of(flow.loops(), [&](const DataFlow::Stretch& loop) {
               if (position < loop.begin || position >= loop.end) return false;
               return std::ranges::any_of(spread.values,
                                          [&](Slot slot) { return is_live_at_header(code, loop, slot); });
           });
}

}  // namespace runner::cpu
