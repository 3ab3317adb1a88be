#include "device/cpu/decode/data_flow.hpp"

#include <algorithm>

namespace runner::cpu {

bool may_access(const Op& op, Space space, bool writes) {
    return std::ranges::any_of(op.detail->uses, [&](const MemoryUse& use) {
        return use.writes == writes && (use.space == space || use.space == Space::generic);
    });
}

DataFlow::DataFlow(const Executable& code)
    : code_(code), users_(code.wide_slots.size()), is_accumulator_(code.wide_slots.size()) {
    for (const WarpgroupProduct& product : code.products)
        for (const Slot slot : product.accumulators) is_accumulator_[Executable::index_of(slot)] = true;
    for (const Op& op : code.ops) {
        for (const Slot input : op.detail->inputs) users_[Executable::index_of(input)].push_back(&op);
        if (op.guard != no_slot) users_[Executable::index_of(op.guard)].push_back(&op);
        has_predicated_writes_ |= op.guard != no_slot && std::ranges::any_of(op.detail->uses, &MemoryUse::writes);
        const std::size_t position = code.position_of(op), target = op.immediate;
        if (op.control == Control::branch && target <= position) loops_.push_back({target, position + 1});
    }
    for (const Executable::ConstantSlot& constant : code.constants) constants_[constant.slot] = constant.bits;
}

std::vector<const Op*> DataFlow::reached_from(const Op& source) const {
    std::vector<const Op*> reached;
    std::vector<bool> is_reached(code_.ops.size());
    std::vector<Slot> work = source.detail->outputs;
    const auto follow = [&](const Op& op) {
        work.insert(work.end(), op.detail->outputs.begin(), op.detail->outputs.end());
    };
    std::vector<Space> open{Space::local};
    if (source.detail->uses[0].space != Space::shared) open.push_back(Space::shared);

    while (!work.empty()) {
        const Slot slot = work.back();
        work.pop_back();
        for (const Op* user : users_of(slot)) {
            if (is_reached[code_.position_of(*user)]) continue;
            is_reached[code_.position_of(*user)] = true;
            reached.push_back(user);
            if (user->detail->uses.empty()) follow(*user);
            if (!accesses_as(*user, {Operation::store})) continue;
            const Space space = user->detail->uses[0].space;
            if (std::erase(open, space) == 0) continue;
            for (const Op* load : code_.accesses)
                if (accesses_as(*load, {Operation::load}) && load->detail->uses[0].space == space) follow(*load);
        }
    }
    return reached;
}

DataFlow::Stretch DataFlow::decided_by(const Op& op) const {
    const std::size_t position = code_.position_of(op), all = code_.ops.size();
    Stretch decided{position, position + 1};
    for (std::size_t next = position; next < decided.end; ++next) {
        const Op& each = code_.ops[next];
        if (each.control == Control::transfer &&
            each.detail->semantics.is({Operation::leave, Operation::indexed_branch}))
            return {position, all};
        if (each.control != Control::branch) continue;
        const std::size_t target = each.immediate;
        if (target <= position) return {target, all};
        decided.end = std::max(decided.end, target);
    }
    return decided;
}

std::optional<u64> DataFlow::constant_in(Slot slot) const {
    const std::vector<const Op*>& writers = writers_of(slot);
    if (writers.size() == 1 && writers[0]->flow == Flow::copy && writers[0]->detail->inputs.size() == 1)
        slot = writers[0]->in[0];
    const auto found = constants_.find(slot);
    return found != constants_.end() ? std::optional(found->second) : std::nullopt;
}

// Compilers often work one address out twice.
bool DataFlow::is_same_value(Slot a, Slot b, int depth) const {
    const std::vector<const Op*>&of_a = writers_of(a), &of_b = writers_of(b);
    if (a == b || depth == 0 || of_a.size() != 1 || of_b.size() != 1) return a == b;
    const Op &x = *of_a[0], &y = *of_b[0];
    return x.run == y.run && x.mode == y.mode && x.immediate == y.immediate && x.detail->uses.empty() &&
           std::ranges::equal(x.in, y.in, [&](Slot p, Slot q) { return is_same_value(p, q, depth - 1); });
}

// The register and the constant that an access adds up to its address.
std::pair<Slot, s64> DataFlow::split_address(const Op& access) const {
    const std::vector<const Op*>& writers = writers_of(access.in[0]);
    if (writers.size() == 1 && writers[0]->detail->semantics.operation == Operation::add)
        if (const std::optional<u64> added = constant_in(writers[0]->in[1]))
            return {writers[0]->in[0], access.immediate + *added};
    return {access.in[0], access.immediate};
}

bool DataFlow::have_same_address(const Op& a, const Op& b) const {
    constexpr int most_steps = 4;
    const std::pair<Slot, s64> of_a = split_address(a), of_b = split_address(b);
    return of_a.second == of_b.second && is_same_value(of_a.first, of_b.first, most_steps);
}

}  // namespace runner::cpu
