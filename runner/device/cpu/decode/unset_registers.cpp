#include "device/cpu/decode/unset_registers.hpp"

#include <algorithm>

#include "ptx/unset_registers.hpp"

namespace runner::cpu {
namespace {

/// The operations of a kernel or a function.
std::span<Op> ops_of(Executable& code, const Routine& routine) {
    std::size_t end = code.ops.size();
    for (const Routine& other : code.routines)
        if (other.entry > routine.entry) end = std::min<std::size_t>(end, other.entry);
    return std::span(code.ops).subspan(routine.entry, end - routine.entry);
}

/// Registers are named by their slots' indices.
ptx::RegisterUse register_use_of(const Executable& code, const Routine& routine, const Op& op) {
    const ptx::Semantics& meaning = op.detail->semantics;
    const bool transfers = op.control == Control::transfer;
    const bool jumps_by_index = transfers && meaning.operation == Operation::indexed_branch;
    const bool returns = transfers && meaning.operation == Operation::leave;
    ptx::RegisterUse use{.leaves = op.control == Control::branch || jumps_by_index || returns,
                         .has_guard = op.guard != no_slot};
    if (op.control == Control::branch) use.targets.push_back(op.immediate - routine.entry);
    if (jumps_by_index)
        for (const u32 target : code.jump_tables[op.mode]) use.targets.push_back(target - routine.entry);

    for (const Slot slot : op.detail->inputs) use.reads.push_back(Executable::index_of(slot));
    for (const Slot slot : op.detail->outputs) use.writes.push_back(Executable::index_of(slot));
    if (use.has_guard) use.reads.push_back(Executable::index_of(op.guard));
    // The first operation of a wgmma may clear the accumulators, which makes them defined again.
    if (meaning.operation == Operation::matrix_product && !op.detail->uses.empty())
        for (const Slot slot : code.products[op.mode].accumulators) use.reads.push_back(Executable::index_of(slot));
    return use;
}

void watch_routine(Executable& code, const Routine& routine) {
    const std::span<Op> ops = ops_of(code, routine);
    const auto calls = [](const Op& op) { return op.detail->semantics.operation == Operation::call; };
    // The frames of a function that may recurse would each need marks of their own.
    if (routine.callable && std::ranges::any_of(ops, calls)) return;

    std::vector<ptx::RegisterUse> uses;
    for (const Op& op : ops) uses.push_back(register_use_of(code, routine, op));
    const std::vector<bool> is_live = ptx::find_unset_registers(uses, code.wide_slots.size());
    // Constants are live at the start too.
    std::vector<bool> is_watched(is_live.size());
    std::vector<Slot> watched;
    for (const Slot slot : routine.registers) {
        if (!is_live[Executable::index_of(slot)]) continue;
        is_watched[Executable::index_of(slot)] = true;
        watched.push_back(slot);
    }
    if (watched.empty()) return;

    const auto watched_among = [&](const std::vector<std::size_t>& indices) {
        std::vector<Slot> slots;
        for (const std::size_t index : indices)
            if (is_watched[index]) slots.push_back(index * slot_bytes);
        return slots;
    };
    code.unset_uses.resize(code.ops.size());
    for (std::size_t i = 0; i < ops.size(); ++i) {
        UnsetUse& use = code.unset_uses[routine.entry + i];
        use = {watched_among(uses[i].reads), watched_among(uses[i].writes)};
        if (routine.callable && ops[i].detail->semantics.operation == Operation::leave) use.forgets = watched;
        if (!use.reads.empty() || !use.writes.empty()) ops[i].plain = false;
    }
}

}  // namespace

void watch_unset_registers(Executable& code) {
    watch_routine(code, code.routines[code.kernel]);
    for (const Routine& routine : code.routines)
        if (routine.callable) watch_routine(code, routine);
}

}  // namespace runner::cpu
