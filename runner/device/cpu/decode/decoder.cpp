#include "device/cpu/decode/decoder.hpp"

#include <algorithm>

#include "device/cpu/decode/builder.hpp"
#include "device/cpu/instructions/chain.hpp"
#include "device/cpu/instructions/move.hpp"
#include "device/cpu/memory/lane_access.hpp"

namespace runner::cpu {
namespace {

using enum Scalar::Kind;

constexpr Scalar scalars[] = {
    {"b32", bits, 32},
    {"s32", signed_integer, 32},
    {"u32", unsigned_integer, 32},
    {"f32", floating, 32},
    {"b64", bits, 64},
    {"s64", signed_integer, 64},
    {"u64", unsigned_integer, 64},
    {"f64", floating, 64},
    {"pred", predicate, 1},
    {"b16", bits, 16},
    {"s16", signed_integer, 16},
    {"u16", unsigned_integer, 16},
    {"b8", bits, 8},
    {"s8", signed_integer, 8},
    {"u8", unsigned_integer, 8},
    {"f16", floating, 16},
    {"f16x2", floating, 32},
    {"bf16", floating, 16},
    {"bf16x2", floating, 32},
    {"tf32", floating, 32},
    {"e4m3x2", floating, 16},
    {"e5m2x2", floating, 16},
    {"s16x2", signed_integer, 32},
    {"u16x2", unsigned_integer, 32},
};

u64 literal_bits(const ptx::Operand& literal, Scalar type) {
    if (type.kind == predicate) return literal.bits != 0 ? all_lanes : 0;
    const bool is_f32 = literal.kind == ptx::Operand::Kind::f32, is_f64 = literal.kind == ptx::Operand::Kind::f64;
    const double value = is_f32   ? from_cell<float>(literal.bits)
                         : is_f64 ? from_cell<double>(literal.bits)
                                  : static_cast<double>(literal.bits);
    if (type.is_wide() ? type.is_float() && !is_f64 : is_f64 || (type.name == "f32" && !is_f32))
        return type.is_wide() ? to_cell(value) : to_cell(static_cast<float>(value));
    return literal.bits;
}

bool negate(bool value) { return !value; }
u32 truncate(u64 value) { return value; }
u64 extend_unsigned(u32 value) { return value; }
s64 extend_signed(s32 value) { return value; }
u64 add(u64 a, u64 b) { return a + b; }

}  // namespace

std::optional<Scalar> find_scalar(std::string_view name) {
    const Scalar* found = std::ranges::find(scalars, name, &Scalar::name);
    return found == std::end(scalars) ? std::nullopt : std::optional(*found);
}

Decoder::Decoder(FunctionBuilder& builder, const ptx::Instruction& instruction)
    : builder_(builder),
      instruction_(instruction),
      modifiers_(instruction.modifiers.begin(), instruction.modifiers.end()) {
    if (instruction.guard) guard_ = builder.find_register(instruction.guard->name).value_or(no_slot);
}

bool Decoder::has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) > 0; }

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<int> Decoder::take_one_of(std::initializer_list<std::string_view> modifiers) {
    const auto found = std::ranges::find_first_of(modifiers_, modifiers);
    if (found == modifiers_.end()) return std::nullopt;
    const int position = std::ranges::find(modifiers, *found) - modifiers.begin();
    modifiers_.erase(found);
    return position;
}

std::optional<Scalar> Decoder::peek_type() const {
    for (const std::string_view modifier : modifiers_)
        if (const std::optional<Scalar> type = find_scalar(modifier)) return type;
    return std::nullopt;
}

Scalar Decoder::take_type() {
    const std::optional<Scalar> type = peek_type();
    if (!type) unsupported();
    take(type->name);
    return *type;
}

const ptx::Operand& Decoder::operand(std::size_t index) const {
    if (index >= operand_count()) unsupported();
    return instruction_.operands[index];
}

Slot Decoder::source(const ptx::Operand& operand, Scalar type) {
    using Kind = ptx::Operand::Kind;
    if (operand.kind == Kind::name) return named_source(operand, type);
    if (operand.kind != Kind::integer && operand.kind != Kind::f32 && operand.kind != Kind::f64) unsupported();
    return constant(literal_bits(operand, type), type);
}

Slot Decoder::named_source(const ptx::Operand& operand, Scalar type) {
    const std::optional<Slot> own = builder_.find_register(operand.name);
    const Slot slot = own ? *own : value_of_name(*this, operand, type);
    const bool wide = builder_.code().is_wide(slot);
    if (!operand.negated && wide == type.is_wide()) return slot;
    const Handler handler = operand.negated ? lanewise<negate>()
                            : wide          ? lanewise<truncate>()
                                            : lanewise<extend_unsigned>();
    return emit(handler, {temporary(type)}, {slot}, 0, Flow::copy).out[0];
}

Slot Decoder::destination(const ptx::Operand& operand, Scalar type) {
    if (operand.kind != ptx::Operand::Kind::name) unsupported();
    if (operand.name == "_") return temporary(type);
    const std::optional<Slot> slot = builder_.find_register(operand.name);
    if (!slot || (type.is_wide() && !builder_.code().is_wide(*slot))) unsupported();
    if (type.is_wide() == builder_.code().is_wide(*slot)) return *slot;
    return extensions_.emplace_back(Extension{*slot, temporary(type), type.is_signed()}).from;
}

Slot Decoder::address(const ptx::Operand& operand) {
    if (operand.kind != ptx::Operand::Kind::address) unsupported();
    Slot slot = address_base(*this, operand, space_named_in(instruction_));
    if (!builder_.code().is_wide(slot)) slot = emit(lanewise<extend_unsigned>(), {temporary(b64_type)}, {slot}).out[0];
    if (operand.bits != 0)
        slot = emit(lanewise<add>(), {temporary(b64_type)}, {slot, constant(operand.bits, b64_type)}).out[0];

    const bool is_wmma = opcode() == "wmma";
    const std::optional<Scalar> element = find_scalar(instruction_.modifiers.back());
    const int bytes = !is_wmma ? 16 : element ? element->bits / 8 : 1;
    const bool writes = is_wmma ? instruction_.modifiers.front() == "store" : opcode() == "stmatrix";
    own_access_ = {slot, space_named_in(instruction_), bytes, writes};
    return slot;
}

Slot Decoder::constant(u64 value, Scalar type) { return builder_.kernel.constant(value, type.is_wide()); }
Slot Decoder::temporary(Scalar type) { return builder_.new_register(type.is_wide()); }
Slot Decoder::carry() { return builder_.code().carry; }

Flow Decoder::refine(Flow flow) const {
    if (flow != Flow::lanewise || instruction_.modifiers.empty()) return flow;
    const std::optional<Scalar> type = find_scalar(instruction_.modifiers.back());
    if (opcode() == "and" || (opcode() == "mul" && type && !type->is_float())) return Flow::conjunction;
    return opcode() == "or" ? Flow::disjunction : flow;
}

Op& Decoder::emit(Handler handler, std::vector<Slot> outputs, std::vector<Slot> inputs, u32 mode, Flow flow) {
    Op op{.run = handler, .guard = guard_, .mode = mode, .flow = refine(flow)};
    op.guard_negated = instruction_.guard && instruction_.guard->negated;
    std::copy_n(outputs.begin(), std::min(outputs.size(), op.out.size()), op.out.begin());
    std::copy_n(inputs.begin(), std::min(inputs.size(), op.in.size()), op.in.begin());
    OpDetail& detail =
        builder_.code().details.emplace_back(OpDetail{&instruction_, std::move(outputs), std::move(inputs)});
    op.detail = &detail;
    if (flow == Flow::warp) {
        op.control = Control::converge;
        if (own_access_) detail.uses.push_back(*own_access_);
    }
    return builder_.code().ops.emplace_back(op);
}

void Decoder::unsupported(const std::string& reason) const { throw Unsupported{reason}; }

void Decoder::finish() {
    if (!modifiers_.empty() || (instruction_.guard && guard_ == no_slot)) unsupported();
    for (const Extension& extension : extensions_)
        emit(extension.is_signed ? lanewise<extend_signed>() : lanewise<extend_unsigned>(), {extension.to},
             {extension.from}, 0, Flow::copy);
}

}  // namespace runner::cpu
