#pragma once

#include "ptx/semantics.hpp"

// What an analysis must know of an instruction or a variable, to leave it out.
namespace runner::ptx {

/// Whether it gives its results from its sources, and does nothing else.
bool only_computes(const Instruction& instruction, const Semantics& meaning);
/// Whether it affects only caches or speed, as a prefetch does.
bool is_hint(const Instruction& instruction);
/// Whether it is setmaxnreg.
bool moves_registers(const Instruction& instruction);

/// Whether it writes its first operand. All others are only read.
bool has_result(const Instruction& instruction, const Semantics& meaning);
bool reads_carry(const Instruction& instruction);
bool writes_carry(const Instruction& instruction);

/// Such as a string, a table of sinf, the first value of a local array, or a probe of compile/probes.cuh.
bool is_compiler_made(const Variable& variable);

}  // namespace runner::ptx
