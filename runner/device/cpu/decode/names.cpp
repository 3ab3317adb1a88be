#include "device/cpu/decode/names.hpp"

#include "device/cpu/code/addresses.hpp"
#include "device/cpu/code/lanes.hpp"
#include "device/cpu/decode/builder.hpp"
#include "device/cpu/execute/warp.hpp"

namespace runner::cpu {
namespace {

using Place = FunctionBuilder::Place;

/// The immediate is the address that the variable has in the outermost frame.
void address_in_frame(const Op& op, Registers registers, Mask mask) {
    for (int lane : Lanes(mask)) {
        const u64 windows_before = registers.warp().stacks[lane].frames.back().first_window;
        write_lane<u64>(registers, op.out[0], lane, op.immediate + (windows_before << small_window_bits));
    }
}

Slot address_of(Decoder& decoder, const std::string& name, s64 offset, bool generic, OperandType type) {
    const std::optional<Place> place = decoder.builder().find_place(name);
    if (!place)
        decoder.unsupported("`" + name + "` is not defined in this program, or is a register that only a GPU has");
    u64 address = place->address + offset + (generic ? generic_base(place->space) : 0);
    if (place->kind == Place::Storage::kernel_parameter) address = parameter_address(place->object, address);
    if (place->space == Space::local) address += local_window_middle(place->object);
    if (place->space != Space::local || decoder.builder().is_kernel()) return decoder.constant(address, type);
    // The input only tells the analysis that this is no global pointer.
    Op& op = decoder.emit(address_in_frame, {decoder.temporary(b64_type)},
                          {decoder.constant(window_middle(local_window), b64_type)});
    op.immediate = address;
    return op.out[0];
}

}  // namespace

Slot value_of_name(Decoder& decoder, const ptx::Operand& operand, OperandType type) {
    Slot slot = no_slot;
    if (emit_special(decoder, operand.name, [&](OperandType own) { return slot = decoder.temporary(own); }))
        return slot;
    return address_of(decoder, operand.name, operand.bits, false, type);
}

Slot address_base(Decoder& decoder, const ptx::Operand& operand, Space space) {
    if (operand.kind != ptx::Operand::Kind::address || !operand.parts.empty()) decoder.unsupported();
    if (operand.name.empty()) return decoder.constant(0, b64_type);
    const std::optional<Slot> slot = decoder.builder().find_register(operand.name);
    return slot ? *slot : address_of(decoder, operand.name, 0, space == Space::generic, b64_type);
}

}  // namespace runner::cpu
