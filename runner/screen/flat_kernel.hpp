#pragma once

#include <optional>
#include <unordered_map>

#include "ptx/module.hpp"
#include "screen/request.hpp"

namespace runner::screen {

/// A parameter of the kernel, a variable, or one array of a function's local memory.
struct FlatVariable {
    const ptx::Variable* declared = nullptr;
    std::int64_t bytes = 0;
    int alignment = 1;
    std::optional<std::size_t> parameter;  ///< Its place among the kernel's.
};

/// A kernel with all its calls inlined. Only `mov` names a variable, and only ld.param a parameter beside that. A
/// failed assertion is a `trap`, and printf is left out.
struct FlatKernel {
    ptx::Function function;          ///< Its body and labels. Every path ends in `exit` or `trap`.
    std::vector<int> register_bits;  ///< By number. A predicate has 1.
    std::vector<FlatVariable> variables;

    /// Returns its name.
    std::string add_register(int bits);
    /// By a label's name, the instruction that it stands before.
    std::unordered_map<std::string, std::size_t> label_places() const;
};

/// An opcode of our own: its operand, a local variable, begins a new life.
constexpr std::string_view forget_opcode = "forget";
/// Another: its operand is the mark of a register that is about to be used. See add_unset_marks.
constexpr std::string_view test_mark_opcode = "test_mark";

constexpr std::string_view register_prefix = "%x";

ptx::Operand literal(std::int64_t bits);
std::string register_name(std::size_t number);
std::string variable_name(std::size_t number);
std::optional<std::size_t> register_number(const ptx::Operand& operand);
std::optional<std::size_t> variable_number(const ptx::Operand& operand);

/// Throws Refusal for recursion, a call through a pointer, malloc and the like. The result points into the module.
FlatKernel flatten(const ptx::Module& module, const ptx::Function& kernel);

}  // namespace runner::screen
