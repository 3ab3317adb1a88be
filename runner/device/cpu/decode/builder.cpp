#include "device/cpu/decode/builder.hpp"

#include <algorithm>

#include "device/cpu/code/addresses.hpp"
#include "device/cpu/decode/analysis.hpp"
#include "device/cpu/decode/decoder.hpp"
#include "device/cpu/decode/warpgroup_products.hpp"
#include "ptx/block_order.hpp"
#include "ptx/local_arrays.hpp"

namespace runner::cpu {
namespace {

constexpr u32 reserved_shared_bytes = 1024;

/// Alignment is checked from an array's start, so that must suit the widest access.
u32 offset_in_window(s64 offset_in_layout) {
    return (reserved_shared_bytes + offset_in_layout) & shared_offset_mask & ~15U;
}

Extent lay_out(u32& total, const ptx::Variable& variable) {
    const Extent extent{static_cast<u32>(round_up(total, std::max(variable.alignment, 1))),
                        static_cast<u32>(variable.bytes)};
    total = extent.offset + extent.bytes;
    return extent;
}

/// Callees come before their callers, so that lanes in a call run before those that wait after it.
void list_callees_first(const ptx::Module& module, std::size_t index, const Symbols& symbols, std::vector<bool>& seen,
                        std::vector<std::size_t>& order) {
    if (seen[index] || !module.functions[index].has_body) return;
    seen[index] = true;
    for (const ptx::Instruction& instruction : module.functions[index].body) {
        if (ptx::semantics_of(instruction).operation != Operation::call) continue;
        const auto target = std::ranges::find(instruction.operands, ptx::Operand::Kind::name, &ptx::Operand::kind);
        const auto known = target == instruction.operands.end() ? symbols.end() : symbols.find(target->name);
        // Any function may be behind a pointer, which an earlier kernel may have stored.
        for (std::size_t callee = 0; callee < module.functions.size(); ++callee)
            if (!module.functions[callee].is_kernel &&
                (known == symbols.end() || known->second == function_address(callee)))
                list_callees_first(module, callee, symbols, seen, order);
    }
    order.push_back(index);
}

/// Once the operations no longer move.
void finish_ops(Executable& code) {
    for (Op& op : code.ops) op.plain = op.guard == no_slot && op.control == Control::none;
    for (std::size_t i = 0; i < code.ops.size(); ++i) {
        const Op& op = code.ops[i];
        if (op.control == Control::branch) code.ops[op.immediate].plain = false;
        if (op.control != Control::none && i + 1 < code.ops.size()) code.ops[i + 1].plain = false;
        const bool starts_instruction = i == 0 || op.detail->instruction != code.ops[i - 1].detail->instruction;
        code.steps.push_back(starts_instruction ? op.detail : nullptr);
        if (op.detail->uses.empty()) continue;
        code.details[i].number = code.sites.size();
        code.sites.push_back(op.detail);
        code.accesses.push_back(&op);
    }
}

}  // namespace

KernelBuilder::KernelBuilder(Executable& code, const Symbols& symbols)
    : code(code),
      symbols(symbols),
      shared_layout_(ptx::shared_layout_of(*code.module, code.module->functions[code.kernel])) {
    code.shared = {{"", 0, offset_in_window(shared_layout_.dynamic_offset.value_or(0))},
                   {"the toolkit's shared memory", reserved_shared_bytes}};
    code.carry = new_slot(false);
    for (Slot& slot : code.staging) slot = new_slot(true);
}

Slot KernelBuilder::new_slot(bool wide) {
    const Slot slot = code.register_bytes();
    code.wide_slots.resize(code.wide_slots.size() + (wide ? 2 : 1), wide);
    code.value_bytes.resize(code.wide_slots.size(), wide ? 8 : 4);
    return slot;
}

Slot KernelBuilder::constant(u64 bits, bool wide) {
    const auto [entry, added] = constants_.try_emplace({wide ? bits : static_cast<u32>(bits), wide});
    if (added) code.constants.push_back({entry->second = new_slot(wide), entry->first.first});
    return entry->second;
}

u32 KernelBuilder::shared_address(const ptx::Variable& variable) {
    if (variable.external) {
        if (std::string& symbol = code.shared[dynamic_shared_window].symbol; symbol.empty()) symbol = variable.name;
        return code.shared_address(dynamic_shared_window);
    }
    if (!shared_windows_.contains(&variable)) {
        if (code.shared.size() == small_window_count) throw Unsupported{"the kernel has too many shared arrays"};
        shared_windows_[&variable] = code.shared.size();
        const u32 offset = offset_in_window(shared_layout_.offsets[&variable]);
        code.shared.push_back({variable.name, static_cast<u32>(variable.bytes), offset});
    }
    return code.shared_address(shared_windows_[&variable]);
}

FunctionBuilder::FunctionBuilder(KernelBuilder& kernel, std::size_t function_index)
    : kernel(kernel), function_(code().module->functions[function_index]), routine_(code().routines[function_index]) {
    for (const ptx::Variable& variable : function_.variables) declared_[variable.name] = &variable;
    for (const ptx::Label& label : function_.labels) labels_[label.name] = &label;
    routine_.number = function_index;
    lay_out_variables();
}

void FunctionBuilder::lay_out_variables() {
    const auto place = [&](const ptx::Variable& variable, Place::Storage kind, u32& total) {
        const Extent extent = lay_out(total, variable);
        const Space space = kind == Place::Storage::kernel_parameter ? Space::param : Space::local;
        places_[variable.name] = {kind, space, extent.offset, extent.bytes};
        return extent;
    };
    for (const ptx::Variable& parameter : function_.parameters) {
        if (is_kernel()) {
            code().parameters.push_back(place(parameter, Place::Storage::kernel_parameter, code().parameter_bytes));
            places_[parameter.name].object = code().parameters.size() - 1;
        } else {
            routine_.parameters.push_back(place(parameter, Place::Storage::frame_parameter, routine_.parameter_bytes));
        }
    }
    for (const ptx::Variable& result : function_.returns)
        routine_.results.push_back(place(result, Place::Storage::frame_parameter, routine_.parameter_bytes));
    for (const ptx::Variable& variable : function_.variables) {
        if (variable.space == ptx::Space::param)
            place(variable, Place::Storage::frame_parameter, routine_.parameter_bytes);
        if (variable.space == ptx::Space::local) place(variable, Place::Storage::frame_local, routine_.local_bytes);
    }
    routine_.objects.push_back({{.bytes = routine_.parameter_bytes, .space = Space::local}, true});
    for (const ptx::Variable& variable : function_.variables)
        if (variable.space == ptx::Space::local) add_local_objects(variable);
}

void FunctionBuilder::add_local_objects(const ptx::Variable& variable) {
    Place& place = places_[variable.name];
    std::vector<LocalObject>& objects = routine_.objects;
    const auto add = [&](u64 offset, u64 bytes) {
        objects.push_back(
            {{.address = place.address + offset, .bytes = bytes, .space = Space::local, .number = routine_.number}});
    };
    place.object = objects.size();
    add(0, place.bytes);
    // Each array gets a window of its own onto the same bytes, so a pointer shows which one it was taken from.
    for (const ptx::LocalArray& array : ptx::arrays_in(function_, variable)) {
        steps_to_arrays_[array.offset] = ((objects.size() - place.object) << small_window_bits) + array.offset;
        add(array.offset, array.bytes);
    }
}

std::optional<u64> FunctionBuilder::step_to_local_array(const ptx::Instruction& instruction) const {
    const std::optional<s64> offset = ptx::local_array_taken_by(instruction);
    const auto found = offset ? steps_to_arrays_.find(*offset) : steps_to_arrays_.end();
    if (found == steps_to_arrays_.end()) return std::nullopt;
    return found->second;
}

Slot FunctionBuilder::new_register(bool wide) { return routine_.registers.emplace_back(kernel.new_slot(wide)); }

const ptx::Variable* FunctionBuilder::declaration_of_register(std::string_view name) const {
    // %r12 may be one of %r<20>, or of %r1<5>.
    for (std::string_view stem = name; !stem.empty(); stem.remove_suffix(1)) {
        const auto found = declared_.find(stem);
        if (found != declared_.end() && found->second->space == ptx::Space::reg &&
            (found->second->register_count > 0) == (stem != name))
            return found->second;
        if (stem.back() < '0' || stem.back() > '9') break;
    }
    return nullptr;
}

bool FunctionBuilder::is_predicate(std::string_view name) const {
    const ptx::Variable* declaration = declaration_of_register(name);
    return declaration != nullptr && declaration->type == "pred";
}

std::optional<Slot> FunctionBuilder::find_register(std::string_view name) {
    if (const auto known = registers_.find(std::string(name)); known != registers_.end()) return known->second;
    const ptx::Variable* declaration = declaration_of_register(name);
    const std::optional<OperandType> type = declaration != nullptr ? find_type(declaration->type) : std::nullopt;
    if (!type) return std::nullopt;
    const Slot slot = new_register(type->is_wide());
    if (type->bits == 8 || type->bits == 16) code().value_bytes[Executable::index_of(slot)] = type->bits / 8;
    return registers_[std::string(name)] = slot;
}

std::optional<FunctionBuilder::Place> FunctionBuilder::find_place(std::string_view name) {
    if (const auto known = places_.find(std::string(name)); known != places_.end()) return known->second;
    const std::vector<ptx::Variable>& outer = code().module->variables;
    const auto own = declared_.find(name);
    const auto found = std::ranges::find(outer, name, &ptx::Variable::name);
    const ptx::Variable* variable = found != outer.end() ? &*found : nullptr;
    if (own != declared_.end()) variable = own->second;
    if (variable != nullptr && variable->space == ptx::Space::shared)
        return places_[std::string(name)] = {Place::Storage::fixed, Space::shared, kernel.shared_address(*variable)};
    const auto symbol = kernel.symbols.find(name);
    if (symbol == kernel.symbols.end()) return std::nullopt;
    return places_[std::string(name)] = {Place::Storage::fixed, Space::global, symbol->second};
}

const ptx::Label& FunctionBuilder::label(std::string_view name) const {
    const auto found = labels_.find(name);
    if (found == labels_.end()) throw Unsupported{"there is no such label"};
    return *found->second;
}

void FunctionBuilder::decode_instruction(InstructionSet set, const ptx::Instruction& instruction) {
    const std::size_t first = code().ops.size();
    try {
        Decoder decoder(*this, instruction);
        set.decode(decoder);
        decoder.finish();
    } catch (const Unsupported& refusal) {
        code().ops.resize(first);
        code().details.resize(first);
        Decoder decoder(*this, instruction);
        set.refuse(decoder, refusal.reason);
    }
}

void FunctionBuilder::decode(InstructionSet set) {
    static const ptx::Instruction implied_return{.opcode = "ret"};
    std::vector<Op>& ops = code().ops;
    const std::vector<ptx::Instruction>& body = function_.body;
    const std::size_t first_table = code().jump_tables.size();
    routine_.entry = ops.size();
    routine_.callable = !is_kernel();

    u32 instructions = 0;
    std::vector<u32> positions(body.size() + 1);
    const std::vector<ptx::BasicBlock> blocks = ptx::order_blocks(function_);
    for (std::size_t b = 0; b < blocks.size(); ++b) {
        for (std::size_t i = blocks[b].begin; i < blocks[b].end; ++i, ++instructions) {
            positions[i] = ops.size();
            decode_instruction(set, i < body.size() ? body[i] : implied_return);
            for (std::size_t op = positions[i]; op < ops.size(); ++op) ops[op].instructions_before = instructions;
        }
        if (blocks[b].falls_through && (b + 1 == blocks.size() || blocks[b + 1].begin != blocks[b].end)) {
            const OpDetail& detail =
                code().details.emplace_back(OpDetail{{&body[blocks[b].end - 1], {.operation = Operation::branch}}});
            ops.push_back({.immediate = static_cast<s64>(blocks[b].end),
                           .detail = &detail,
                           .instructions_before = instructions - 1,
                           .control = Control::branch});
        }
    }
    for (std::size_t op = routine_.entry; op < ops.size(); ++op)
        if (ops[op].control == Control::branch) ops[op].immediate = positions[ops[op].immediate];
    for (std::size_t table = first_table; table < code().jump_tables.size(); ++table)
        for (u32& target : code().jump_tables[table]) target = positions[target];
}

Executable decode_kernel(const ptx::Module& module, std::size_t kernel, const Symbols& symbols,
                         InstructionSet instructions) {
    Executable code{.module = &module, .routines = std::vector<Routine>(module.functions.size()), .kernel = kernel};
    std::vector<bool> seen(module.functions.size());
    std::vector<std::size_t> order;
    list_callees_first(module, kernel, symbols, seen, order);
    KernelBuilder builder(code, symbols);
    for (const std::size_t function : order) FunctionBuilder(builder, function).decode(instructions);
    finish_ops(code);
    analyse(code);
    prepare_warpgroup_products(code);
    return code;
}

}  // namespace runner::cpu
