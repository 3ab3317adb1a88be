#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "device/cpu/code/executable.hpp"
#include "ptx/facts.hpp"

namespace runner::cpu {

class Decoder;

/// The addresses of a module's global and constant variables, and of its functions.
using Symbols = std::unordered_map<std::string_view, u64>;

struct InstructionSet {
    /// Emits the operations for the decoder's instruction, or throws Unsupported.
    void (*decode)(Decoder&);
    /// Emits an operation that reports the instruction as unsupported, if it is ever reached.
    void (*refuse)(Decoder&, const std::string& reason);
};

/// Decodes a kernel, which is given by its place in the module, and all that it can call.
Executable decode_kernel(const ptx::Module& module, std::size_t kernel, const Symbols& symbols,
                         InstructionSet instructions);

/// Thrown while an instruction is decoded.
struct Unsupported {
    std::string reason;
};

/// Lays out what the functions of one kernel share: the register file, and shared memory.
class KernelBuilder {
public:
    KernelBuilder(Executable& code, const Symbols& symbols);

    Slot new_slot(bool wide);
    Slot constant(u64 bits, bool wide);
    /// Gives it a window when it is first used.
    u32 shared_address(const ptx::Variable& variable);

    Executable& code;
    const Symbols& symbols;

private:
    std::map<std::pair<u64, bool>, Slot> constants_;
    ptx::SharedLayout shared_layout_;
    std::map<const ptx::Variable*, u32> shared_windows_;
};

/// Decodes one function, and knows what its names mean.
class FunctionBuilder {
public:
    /// Where a variable or a function lies.
    struct Place {
        enum class Storage { fixed, kernel_parameter, frame_local, frame_parameter };

        Storage kind = Storage::fixed;
        Space space = Space::generic;
        u64 address = 0;  ///< In its space. For all but `fixed`, an offset.
        u32 bytes = 0;
        u32 object = 0;  ///< Its place among Routine::objects, or among the kernel's parameters.
    };

    FunctionBuilder(KernelBuilder& kernel, std::size_t function_index);

    void decode(InstructionSet set);

    Executable& code() const { return kernel.code; }
    bool is_kernel() const { return function_.is_kernel; }
    std::optional<Slot> find_register(std::string_view name);
    bool is_predicate(std::string_view name) const;
    std::optional<Place> find_place(std::string_view name);
    Slot new_register(bool wide);
    /// If the instruction takes the address of an array in the compiler's depot: what to add to the depot's address to
    /// get there, in the array's own window.
    std::optional<u64> step_to_local_array(const ptx::Instruction& instruction) const;
    /// The detail of the operation that was emitted last.
    OpDetail& last_detail() const { return code().details.back(); }
    /// An instruction's number. Those in branches and jump tables become positions once the function is laid out.
    const ptx::Label& label(std::string_view name) const;

    KernelBuilder& kernel;

private:
    const ptx::Variable* declaration_of_register(std::string_view name) const;
    void lay_out_variables();
    void add_local_objects(const ptx::Variable& variable);
    void decode_instruction(InstructionSet set, const ptx::Instruction& instruction);

    const ptx::Function& function_;
    Routine& routine_;
    std::unordered_map<std::string_view, const ptx::Variable*> declared_;
    std::unordered_map<std::string_view, const ptx::Label*> labels_;
    // These own their keys: a name may come from an operand that a decoder made for the moment.
    std::unordered_map<std::string, Slot> registers_;
    std::unordered_map<std::string, Place> places_;
    std::map<s64, u64> steps_to_arrays_;  ///< By their offsets in the depot.
};

}  // namespace runner::cpu
