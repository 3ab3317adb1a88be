#include "device/cpu/decode/analysis.hpp"

#include <algorithm>

#include "device/cpu/code/addresses.hpp"
#include "device/cpu/code/lanes.hpp"
#include "device/cpu/decode/protocols.hpp"
#include "device/cpu/decode/unset_registers.hpp"
#include "device/cpu/decode/wide_division.hpp"
#include "ptx/effects.hpp"

namespace runner::cpu {
namespace {

const ptx::Semantics& meaning_of(const Op& op) { return op.detail->semantics; }

/// The objects that a value may point into, a bit for each. The last parameters share a bit, as do the last arrays.
using Origins = u64;
constexpr Origins untraced = Origins{1} << 63, module_variable = Origins{1} << 62, stack_frame = Origins{1} << 61;

Origins parameter_origin(std::size_t word) { return Origins{1} << std::min<std::size_t>(word, 39); }
Origins shared_origin(std::size_t window) { return Origins{1} << std::min<std::size_t>(40 + window, 60); }

Origins origin_of_constant(const Executable& code, u64 bits) {
    // A tensor map among the parameters stands for its tensor.
    if (window_of(bits) == parameter_window && code.uses_tensor_maps)
        return parameter_origin((bits - parameter_address(parameter_index_of(bits), 0)) / 8);
    if (window_of(bits) == parameter_window || window_of(bits) == local_window) return stack_frame;
    if (window_of(bits) >= first_allocation_window) return bits == window_middle(window_of(bits)) ? module_variable : 0;
    const u32 window = small_window_of(bits);
    const bool near = window < code.shared.size() && static_cast<u32>(bits) - small_window_middle(window) < (1U << 18);
    return near ? shared_origin(window) : 0;
}

Origins origins_of_result(const Executable& code, const Op& op, std::size_t output, const std::vector<Origins>& known) {
    if (!op.detail->uses.empty()) return code.is_wide(op.detail->outputs[output]) ? untraced : 0;
    // A kernel's parameter, read without an access.
    if (meaning_of(op).operation == Operation::load && op.detail->inputs.empty())
        return code.is_wide(op.out[0]) ? parameter_origin(op.immediate / 8) : 0;
    if (meaning_of(op).is({Operation::multiply, Operation::shift_left, Operation::compare})) return 0;
    Origins origins = 0;
    for (const Slot input : op.detail->inputs) origins |= known[Executable::index_of(input)];
    return origins;
}

std::vector<Origins> trace_pointers(const Executable& code) {
    std::vector<Origins> known(code.wide_slots.size());
    for (const Executable::ConstantSlot& constant : code.constants)
        known[Executable::index_of(constant.slot)] = origin_of_constant(code, constant.bits);
    for (bool changed = true; std::exchange(changed, false);) {
        for (const Op& op : code.ops) {
            for (std::size_t output = 0; output < op.detail->outputs.size(); ++output) {
                Origins& origins = known[Executable::index_of(op.detail->outputs[output])];
                const Origins before = std::exchange(origins, origins | origins_of_result(code, op, output, known));
                changed |= origins != before;
            }
        }
    }
    return known;
}

check::AccessReach reach_of_use(const Executable& code, const Op& op, const MemoryUse& use) {
    const check::SiteRole& role = code.protocols.roles[op.detail->number];
    const ptx::Semantics& meaning = meaning_of(op);
    const bool is_in_scope = meaning.scope >= ptx::MemoryScope::gpu || use.space == Space::shared;
    const bool is_atomic = meaning.order > ptx::MemoryOrder::is_volatile && is_in_scope;
    return {.granule = use.bytes,
            .written = use.writes,
            .read = meaning.operation != ptx::Operation::store,
            .may_race = !is_atomic,
            .polled = role.polls,
            .gated = role.is_gated && !is_atomic};
}

void find_reach(Executable& code) {
    const std::vector<Origins> known = trace_pointers(code);
    code.parameter_reach.resize(ceil_div(code.parameter_bytes, 8));
    code.shared_reach.resize(code.shared.size());
    for (const Op* op : code.accesses) {
        for (const MemoryUse& use : op->detail->uses) {
            Origins origins = known[Executable::index_of(use.address)];
            if (use.space == Space::shared) origins &= untraced | (stack_frame - shared_origin(0));
            if (use.space == Space::global) origins &= ~(stack_frame - shared_origin(0));
            if (origins == 0) origins = untraced;
            const check::AccessReach reach = reach_of_use(code, *op, use);
            if (use.space == Space::generic || use.space == Space::global) {
                if ((origins & (untraced | module_variable)) != 0) code.other_reach.add(reach);
                for (std::size_t word = 0; word < code.parameter_reach.size(); ++word)
                    if ((origins & (untraced | parameter_origin(word))) != 0) code.parameter_reach[word].add(reach);
            }
            if (use.space == Space::generic || use.space == Space::shared)
                for (std::size_t window = 0; window < code.shared.size(); ++window)
                    if ((origins & (untraced | shared_origin(window))) != 0) code.shared_reach[window].add(reach);
        }
    }
}

bool is_arithmetic(const Op& op) {
    return op.control == Control::none && op.detail->uses.empty() && !op.detail->outputs.empty();
}

void find_joins(Executable& code) {
    for (std::size_t i = 0; i < code.ops.size(); ++i) {
        if (code.ops[i].control != Control::branch || code.ops[i].guard == no_slot) continue;
        std::size_t next = i, end = i + 1;
        for (; next < end; ++next) {
            const Op& op = code.ops[next];
            if (op.control == Control::branch ? op.immediate <= static_cast<s64>(next) : !is_arithmetic(op)) break;
            if (op.control == Control::branch) end = std::max<std::size_t>(end, op.immediate);
        }
        if (next == end) code.details[i].join = &code.ops[end];
    }
}

bool is_steered_by_data(const Executable& code) {
    std::vector<bool> from_data(code.wide_slots.size());
    const auto is_data = [&](Slot slot) -> bool { return from_data[Executable::index_of(slot)]; };
    bool changed = true;
    const auto mark_outputs = [&](const Op& op) {
        for (const Slot output : op.detail->outputs) {
            changed |= !is_data(output);
            from_data[Executable::index_of(output)] = true;
        }
    };
    while (std::exchange(changed, false)) {
        for (const Op& op : code.ops) {
            const OpDetail& detail = *op.detail;
            const bool loads = meaning_of(op).operation != Operation::mbarrier && !detail.uses.empty() &&
                               detail.uses[0].space != Space::constant && detail.uses[0].space != Space::param;
            if (loads || is_data(op.guard) || std::ranges::any_of(detail.inputs, is_data)) mark_outputs(op);
            if (is_data(op.guard) && detail.join != nullptr) std::for_each(&op, detail.join, mark_outputs);
            if (is_data(op.guard) && detail.join == nullptr && !is_arithmetic(op)) return true;
            // Addresses, masks, barriers' numbers and the targets of jumps come first.
            if (!is_arithmetic(op) && (op.flow != Flow::warp || !detail.uses.empty()) && is_data(op.in[0])) return true;
            const ptx::Semantics& meaning = meaning_of(op);
            const bool has_stride =
                meaning.is({Operation::fragment_load, Operation::fragment_store}) && !detail.uses.empty();
            const bool has_descriptors = meaning.operation == Operation::matrix_product && !detail.uses.empty();
            if ((has_stride || has_descriptors) && is_data(op.in[1])) return true;
            // A copy's source and length, and the lane that a shuffle reads.
            if (meaning.operation == Operation::async_copy && (is_data(op.in[1]) || is_data(op.in[2]))) return true;
            const bool all_inputs_steer = meaning.is({Operation::bulk_copy, Operation::mbarrier});
            if (all_inputs_steer && std::ranges::any_of(detail.inputs, is_data)) return true;
            if (meaning.operation == Operation::async_store && is_data(op.in[1])) return true;
            if (meaning.operation == Operation::shuffle && is_data(op.in[2])) return true;
        }
    }
    return false;
}

bool reads_thread_index_or_size(const Op& op) {
    const std::vector<ptx::Operand>& operands = op.detail->instruction->operands;
    if (meaning_of(op).operation != Operation::move || !op.detail->inputs.empty() || operands.size() != 2) return false;
    const std::string_view name = operands[1].name;
    return name.starts_with("%tid.") || name.starts_with("%ntid.") || name.starts_with("%nctaid.");
}

/// Loads of the kernel's parameters, of the thread's index and of sizes, and copies of them, are half of a short
/// kernel.
void move_parameters_to_prologue(Executable& code) {
    std::vector<bool> is_parameter(code.wide_slots.size());
    for (std::size_t i = code.routines[code.kernel].entry; i < code.ops.size(); ++i) {
        Op& op = code.ops[i];
        if (!is_arithmetic(op) || op.guard != no_slot || op.detail->outputs.size() != 1) continue;
        if (code.writers[Executable::index_of(op.out[0])].size() != 1) continue;
        const std::vector<Slot>& inputs = op.detail->inputs;
        const bool loads =
            meaning_of(op).space == Space::param && meaning_of(op).operation == Operation::load && inputs.empty();
        const bool copies =
            op.flow == Flow::copy && inputs.size() == 1 && is_parameter[Executable::index_of(inputs[0])];
        if (!loads && !copies && !reads_thread_index_or_size(op)) continue;
        is_parameter[Executable::index_of(op.out[0])] = true;
        code.prologue.push_back(op);
        op.run = do_nothing;
    }
}

}  // namespace

void analyse(Executable& code) {
    code.writers.resize(code.wide_slots.size());
    for (const Op& op : code.ops)
        for (const Slot output : op.detail->outputs) code.writers[Executable::index_of(output)].push_back(&op);
    const DataFlow flow(code);
    find_joins(code);
    find_protocols(code, flow);
    watch_wide_divisions(code, flow);
    find_reach(code);
    code.steered_by_data = is_steered_by_data(code);
    watch_unset_registers(code);
    move_parameters_to_prologue(code);
}

}  // namespace runner::cpu
