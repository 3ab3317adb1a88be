#include "ptx/effects.hpp"

#include "base/text.hpp"

namespace runner::ptx {

bool only_computes(const Instruction& instruction, const Semantics& meaning) {
    if (meaning.operation >= Operation::move || meaning.operation == Operation::cluster_address) return true;
    const std::string& opcode = instruction.opcode;
    const bool is_for_integers =
        is_one_of(opcode, {"xor",   "cnot", "lop3", "shf", "popc", "clz",  "bfind", "brev", "bfe",  "bfi", "bmsk",
                           "szext", "fns",  "prmt", "sad", "dp4a", "dp2a", "mad24", "addc", "subc", "madc"});
    const bool is_for_floats =
        is_one_of(opcode, {"testp", "copysign", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"});
    const bool is_for_video =
        starts_with_any(opcode, {"vadd", "vsub", "vabsdiff", "vavrg", "vmin", "vmax", "vshl", "vshr", "vmad", "vset"});
    return is_for_integers || is_for_floats || is_for_video ||
           is_one_of(opcode, {"abs", "min", "max", "set", "slct", "isspacep", "activemask", "elect", "createpolicy"});
}

bool is_hint(const Instruction& instruction) {
    return instruction.has("prefetch") || is_one_of(instruction.opcode, {"prefetch", "prefetchu", "applypriority",
                                                                         "nanosleep", "pmevent", "griddepcontrol"});
}

bool moves_registers(const Instruction& instruction) { return instruction.opcode == "setmaxnreg"; }

bool has_result(const Instruction& instruction, const Semantics& meaning) {
    using enum Operation;
    if (instruction.operands.empty() || instruction.operands[0].kind == Operand::Kind::address) return false;
    if (meaning.operation == block_barrier) return meaning.barrier == BarrierAction::reduce;
    return only_computes(instruction, meaning) ||
           meaning.is({load, atomic, fragment_load, tile_load, texture, mbarrier, shuffle, vote, match, warp_reduction,
                       matrix_product, matrix_transpose});
}

bool reads_carry(const Instruction& instruction) { return is_one_of(instruction.opcode, {"addc", "subc", "madc"}); }
bool writes_carry(const Instruction& instruction) { return instruction.has("cc"); }

bool is_compiler_made(const Variable& variable) { return starts_with_any(variable.name, {"$", "__", "_Z7_RProbe"}); }

}  // namespace runner::ptx
