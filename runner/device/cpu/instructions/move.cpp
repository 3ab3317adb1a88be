#include "device/cpu/instructions/move.hpp"

#include "device/cpu/decode/builder.hpp"
#include "device/cpu/execute/warp.hpp"
#include "device/cpu/instructions/chain.hpp"
#include "device/cpu/instructions/families.hpp"
#include "device/cpu/memory/addresses.hpp"
#include "device/cpu/memory/lane_access.hpp"

namespace runner::cpu {
namespace {

using Place = FunctionBuilder::Place;

template <class T>
T same(T value) {
    return value;
}

template <class T, class Part, int Bits>
T join_two(Part low, Part high) {
    return static_cast<T>(low) | static_cast<T>(high) << Bits;
}

template <class T, class Part>
T join_four(Part a, Part b, Part c, Part d) {
    constexpr int bits = 8 * sizeof(Part);
    return T{a} | T{b} << bits | T{c} << 2 * bits | T{d} << 3 * bits;
}

template <class T>
u32 part_of(T whole, u32 shift) {
    return whole >> shift;
}

u64 plus(u64 a, u64 b) { return a + b; }
u64 minus(u64 a, u64 b) { return a - b; }
bool is_in_window(u64 address, u64 window) { return window_of(address) == window; }
bool is_allocated(u64 address) { return window_of(address) >= first_allocation_window; }

/// The immediate is the address that the variable has in the outermost frame.
void address_in_frame(const Op& op, Registers registers, Mask mask) {
    for (int lane : Lanes(mask)) {
        const u32 depth = registers.warp().stacks[lane].frames.size() - 1;
        write_lane<u64>(registers, op.out[0], lane,
                        op.immediate + frame_address(depth, false) - frame_address(0, false));
    }
}

/// What makes an address in this space generic. Global, constant and parameter addresses already are.
u64 generic_base(Space space) {
    return space == Space::shared  ? window_middle(shared_window)
           : space == Space::local ? window_middle(local_window)
                                   : 0;
}

Slot address_of(Decoder& decoder, const std::string& name, s64 offset, bool generic, Scalar type) {
    const std::optional<Place> place = decoder.builder().find_place(name);
    if (!place)
        decoder.unsupported("`" + name + "` is not defined in this program, or is a register that only a GPU has");
    u64 address = place->address + offset + (generic ? generic_base(place->space) : 0);
    if (place->kind == Place::Kind::kernel_parameter) address += window_middle(parameter_window);
    if (place->space == Space::local) address += frame_address(0, place->kind == Place::Kind::frame_parameter);
    if (place->space != Space::local || decoder.builder().is_kernel()) return decoder.constant(address, type);
    // The input only tells the analysis that this is no global pointer.
    Op& op = decoder.emit(address_in_frame, {decoder.temporary(b64_type)},
                          {decoder.constant(window_middle(local_window), b64_type)});
    op.immediate = address;
    return op.out[0];
}

void decode_pack(Decoder& decoder, Scalar type) {
    std::vector<Slot> inputs;
    for (const ptx::Operand& part : decoder.operand(1).parts) inputs.push_back(decoder.source(part, b32_type));
    const int bits = type.bits / std::max<int>(inputs.size(), 1);
    Handler handler = nullptr;
    if (inputs.size() == 2)
        handler = bits == 32   ? lanewise<join_two<u64, u32, 32>>()
                  : bits == 16 ? lanewise<join_two<u32, u16, 16>>()
                               : lane_by_lane<join_two<u32, u8, 8>>();
    else if (inputs.size() == 4)
        handler = bits == 16 ? lanewise<join_four<u64, u16>>() : lane_by_lane<join_four<u32, u8>>();
    else
        decoder.unsupported();
    decoder.emit(handler, {decoder.destination(0, type)}, inputs, 0, Flow::pack);
}

void decode_unpack(Decoder& decoder, Scalar type) {
    const Slot whole = decoder.source(1, type);
    const std::vector<ptx::Operand>& parts = decoder.operand(0).parts;
    for (std::size_t i = 0; i < parts.size(); ++i)
        if (parts[i].name != "_")
            decoder.emit(by_width<part_of<u32>, part_of<u64>>(type), {decoder.destination(parts[i], b32_type)},
                         {whole, decoder.constant(i * type.bits / parts.size(), b32_type)}, 0, Flow::copy);
}

void decode_mov(Decoder& decoder) {
    const Scalar type = decoder.take_type();
    if (decoder.operand(1).kind == ptx::Operand::Kind::vector) return decode_pack(decoder, type);
    if (decoder.operand(0).kind == ptx::Operand::Kind::vector) return decode_unpack(decoder, type);
    if (emit_special(decoder, decoder.operand(1).name, [&](Scalar own) { return decoder.destination(0, own); })) return;
    decoder.emit(by_width<same<u32>, same<u64>>(type), {decoder.destination(0, type)}, {decoder.source(1, type)}, 0,
                 Flow::copy);
}

void decode_cvta(Decoder& decoder) {
    const bool from_generic = decoder.take("to");
    const u64 base = generic_base(take_space(decoder));
    const Scalar type = take_type_of(decoder, {"u64"});
    const Slot address = decoder.source(1, type), result = decoder.destination(0, type);
    if (base == 0)
        decoder.emit(lanewise<same<u64>>(), {result}, {address}, 0, Flow::copy);
    else
        decoder.emit(from_generic ? lanewise<minus>() : lanewise<plus>(), {result},
                     {address, decoder.constant(base, type)});
}

void decode_isspacep(Decoder& decoder) {
    const Space space = take_space(decoder);
    const Slot address = decoder.source(1, b64_type), result = decoder.destination(0, predicate_type);
    if (space == Space::global) {
        decoder.emit(lane_by_lane<is_allocated>(), {result}, {address});
        return;
    }
    if (space == Space::constant || space == Space::generic) decoder.unsupported();
    const u64 window = space == Space::param ? parameter_window : window_of(generic_base(space));
    decoder.emit(lane_by_lane<is_in_window>(), {result}, {address, decoder.constant(window, b64_type)});
}

}  // namespace

Slot value_of_name(Decoder& decoder, const ptx::Operand& operand, Scalar type) {
    Slot slot = no_slot;
    if (emit_special(decoder, operand.name, [&](Scalar own) { return slot = decoder.temporary(own); })) return slot;
    return address_of(decoder, operand.name, operand.bits, false, type);
}

Slot address_base(Decoder& decoder, const ptx::Operand& operand, Space space) {
    if (operand.kind != ptx::Operand::Kind::address || !operand.parts.empty()) decoder.unsupported();
    if (operand.name.empty()) return decoder.constant(0, b64_type);
    const std::optional<Slot> slot = decoder.builder().find_register(operand.name);
    return slot ? *slot : address_of(decoder, operand.name, 0, space == Space::generic, b64_type);
}

bool decode_move(Decoder& decoder) {
    constexpr NamedDecoder instructions[] = {{"mov", decode_mov}, {"cvta", decode_cvta}, {"isspacep", decode_isspacep}};
    return decode_by_opcode(decoder, instructions);
}

}  // namespace runner::cpu
