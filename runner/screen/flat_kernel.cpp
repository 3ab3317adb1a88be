#include "screen/flat_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.hpp"
#include "ptx/local_arrays.hpp"
#include "ptx/print.hpp"
#include "ptx/semantics.hpp"

namespace runner::screen {
namespace {

using ptx::Instruction;
using ptx::Operand;
using ptx::Operation;
using ptx::Space;

constexpr std::string_view variable_prefix = "var$";
constexpr std::size_t most_instructions = 200'000;

Operand named(std::string name) { return {.name = std::move(name)}; }

std::optional<std::size_t> number_after(std::string_view prefix, std::string_view name) {
    if (!name.starts_with(prefix)) return std::nullopt;
    return whole_number(name.substr(prefix.size()));
}

/// An argument or a result of a call: for each offset, a register with what was stored there.
struct Passed {
    struct Piece {
        std::string holder;
        int bytes = 0;
    };
    std::map<std::int64_t, Piece> pieces;
};

/// One inlined copy of a function.
struct Instance {
    const ptx::Function& function;
    const Instance* caller = nullptr;
    std::string label_prefix;
    std::unordered_map<std::string, const ptx::Variable*> declared;
    std::unordered_map<std::string, std::string> renamed;
    std::unordered_map<std::string, std::shared_ptr<Passed>> passed;
    std::map<std::int64_t, std::string> local_arrays;  ///< By offset, if its local memory is split into them.
};

class Flattener {
public:
    explicit Flattener(const ptx::Module& module) : module_(module) {}

    FlatKernel run(const ptx::Function& kernel) {
        Instance instance{kernel};
        for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
            const ptx::Variable& parameter = kernel.parameters[i];
            instance.renamed[parameter.name] = add_variable({&parameter, parameter.bytes, parameter.alignment, i});
        }
        copy_body(instance);
        emit("exit", {}, {});
        std::vector<Instruction>& body = flat_.function.body;
        body.insert(body.begin(), start_.begin(), start_.end());
        for (ptx::Label& label : flat_.function.labels) label.instruction += start_.size();
        return std::move(flat_);
    }

private:
    void emit(std::string opcode, std::vector<std::string> modifiers, std::vector<Operand> operands,
              const std::optional<Operand>& guard = {}) {
        flat_.function.body.push_back({std::move(opcode), std::move(modifiers), guard, std::move(operands)});
    }

    void place_label(std::string name, std::vector<std::string> targets = {}) {
        flat_.function.labels.push_back({std::move(name), flat_.function.body.size(), std::move(targets)});
    }

    std::string add_variable(const FlatVariable& variable) {
        flat_.variables.push_back(variable);
        return variable_name(flat_.variables.size() - 1);
    }

    std::string name_of_variable(const ptx::Variable& variable) {
        // All the arrays of dynamic shared memory are one.
        const bool is_dynamic = variable.external && variable.space == Space::shared;
        std::string& name = variable_names_[is_dynamic ? nullptr : &variable];
        if (name.empty()) name = add_variable({&variable, variable.bytes, variable.alignment});
        return name;
    }

    void declare_local(Instance& instance, const ptx::Variable& variable) {
        const auto add = [&](std::int64_t offset, std::int64_t bytes) {
            const auto aligned_to = static_cast<int>((offset | variable.alignment) & -(offset | variable.alignment));
            std::string name = add_variable({&variable, bytes, aligned_to});
            emit(std::string(forget_opcode), {}, {named(name)});
            return name;
        };
        const std::vector<ptx::LocalArray> arrays = ptx::arrays_in(instance.function, variable);
        if (arrays.empty()) instance.renamed[variable.name] = add(0, variable.bytes);
        if (!arrays.empty() && arrays[0].offset > 0) instance.local_arrays[0] = add(0, arrays[0].offset);
        for (const ptx::LocalArray& array : arrays)
            instance.local_arrays[array.offset] = add(array.offset, array.bytes);
    }

    void copy_body(Instance& instance) {
        const ptx::Function& function = instance.function;
        instance.label_prefix = fmt::format("$in{}_", instances_++);
        for (const ptx::Variable& variable : function.variables) {
            if (variable.space == Space::local)
                declare_local(instance, variable);
            else if (variable.space == Space::param)
                instance.passed[variable.name] = std::make_shared<Passed>();
            else
                instance.declared[variable.name] = &variable;
        }
        for (std::size_t i = 0; i < function.labels.size(); ++i)
            instance.renamed[function.labels[i].name] = instance.label_prefix + std::to_string(i);

        auto label = function.labels.begin();
        for (std::size_t i = 0; i <= function.body.size(); ++i) {
            for (; label != function.labels.end() && label->instruction == i; ++label) {
                std::vector<std::string> targets = label->targets;
                for (std::string& target : targets) target = instance.renamed.at(target);
                place_label(instance.renamed.at(label->name), std::move(targets));
            }
            if (i < function.body.size()) copy_instruction(instance, function.body[i]);
        }
        if (instance.caller) place_label(instance.label_prefix + "end");
        if (flat_.function.body.size() > most_instructions) throw Refusal("is too long");
    }

    /// Such as %r7, of `.reg .b32 %r<9>`.
    static const ptx::Variable* declaration_of(const Instance& instance, const std::string& name) {
        if (const auto found = instance.declared.find(name); found != instance.declared.end()) return found->second;
        const auto family = instance.declared.find(name.substr(0, name.find_last_not_of("0123456789") + 1));
        return family != instance.declared.end() && family->second->register_count > 0 ? family->second : nullptr;
    }

    /// A special register, and the sink, keep their names.
    std::string new_name(Instance& instance, const std::string& name) {
        if (const auto known = instance.renamed.find(name); known != instance.renamed.end()) return known->second;
        const ptx::Variable* variable = declaration_of(instance, name);
        if (variable && variable->space == Space::reg) {
            const int bits = variable->type == "pred" ? 1 : static_cast<int>(8 * variable->bytes);
            return instance.renamed[name] = flat_.add_register(bits);
        }
        if (variable) return name_of_variable(*variable);
        if (name.starts_with('%') || name == "_") return name;
        const auto in_module = std::ranges::find(module_.variables, name, &ptx::Variable::name);
        if (in_module == module_.variables.end()) throw Refusal(fmt::format("takes the address of `{}`", name));
        return instance.renamed[name] = name_of_variable(*in_module);
    }

    /// The register that holds the address. It is set at the kernel's start.
    std::string take_address(const std::string& variable, bool as_generic) {
        const Space space = flat_.variables[*variable_number(named(variable))].declared->space;
        const bool is_converted = as_generic && space != Space::global && space != Space::constant;
        std::string& address = addresses_[{variable, is_converted}];
        if (!address.empty()) return address;
        address = flat_.add_register(64);
        if (is_converted) {
            const Operand in_space = named(take_address(variable, false));
            start_.push_back({"cvta", {std::string(ptx::directive_for(space)), "u64"}, {}, {named(address), in_space}});
        } else {
            start_.push_back({"mov", {"u64"}, {}, {named(address), named(variable)}});
        }
        return address;
    }

    static bool is_split_frame(const Instance& instance, const Operand& operand) {
        return !instance.local_arrays.empty() && ptx::is_stack_pointer(operand);
    }

    void rename(Instance& instance, Operand& operand, const ptx::Semantics& meaning) {
        for (Operand& part : operand.parts) rename(instance, part, meaning);
        const bool is_address = operand.kind == Operand::Kind::address;
        if (is_address && operand.name.empty()) {
            operand.name = flat_.add_register(64);
            return emit("mov", {"u64"}, {named(operand.name), literal(0)});
        }
        if (operand.name.empty()) return;
        if (is_split_frame(instance, operand)) {
            const auto& [start, array] = *std::prev(instance.local_arrays.upper_bound(std::max(operand.bits, 0L)));
            operand.bits -= start;
            operand.name = take_address(array, operand.name == "%SP");
            return;
        }
        operand.name = new_name(instance, operand.name);
        if (!variable_number(operand)) return;
        const bool may_name_it = is_address ? meaning.space == Space::param : meaning.operation == Operation::move;
        if (may_name_it && (is_address || operand.bits == 0)) return;
        operand.name = take_address(operand.name, is_address && meaning.space == Space::generic);
        if (is_address || operand.bits == 0) return;
        const Operand start = named(std::exchange(operand.name, flat_.add_register(64)));
        emit("add", {"s64"}, {named(operand.name), start, literal(std::exchange(operand.bits, 0))});
    }

    void copy_instruction(Instance& instance, const Instruction& original) {
        const ptx::Semantics meaning = ptx::semantics_of(original);
        Instruction copy{original.opcode, original.modifiers, original.guard, original.operands};
        if (copy.guard) rename(instance, *copy.guard, meaning);
        if (meaning.operation == Operation::call) return copy_call(instance, copy);
        if (copy.opcode == "ret" && instance.caller)
            return emit("bra", {}, {named(instance.label_prefix + "end")}, copy.guard);
        if (copy.opcode == "ret") return emit("exit", {}, {}, copy.guard);
        if (meaning.is({Operation::load, Operation::store}) && copy.operands.size() == 2) {
            const bool loads = meaning.operation == Operation::load;
            if (const auto passed = instance.passed.find(copy.operands[loads ? 1 : 0].name);
                passed != instance.passed.end())
                return pass_in_registers(instance, copy, meaning, *passed->second);
        }
        if (!instance.local_arrays.empty() && !copy.operands.empty()) {
            if (copy.operands[0].kind == Operand::Kind::name && ptx::is_stack_pointer(copy.operands[0])) return;
            if (const std::optional<std::int64_t> offset = ptx::local_array_taken_by(copy)) {
                const std::string address =
                    take_address(instance.local_arrays.at(*offset), copy.operands[1].name == "%SP");
                rename(instance, copy.operands[0], meaning);
                return emit("mov", {"u64"}, {copy.operands[0], named(address)}, copy.guard);
            }
        }
        for (Operand& operand : copy.operands) rename(instance, operand, meaning);
        flat_.function.body.push_back(std::move(copy));
    }

    /// For an ld.param or st.param of a call. A piece is held in 64 bits, whatever its type.
    void pass_in_registers(Instance& instance, Instruction& access, const ptx::Semantics& meaning, Passed& passed) {
        const bool loads = meaning.operation == Operation::load;
        Operand& values = access.operands[loads ? 0 : 1];
        rename(instance, values, meaning);
        std::int64_t offset = access.operands[loads ? 1 : 0].bits;
        const int bytes = meaning.element_bytes;
        const std::string type = fmt::format("{}{}", meaning.type.is_signed() ? 's' : 'u', 8 * bytes);
        for (const Operand& value : values.parts.empty() ? std::vector{values} : values.parts) {
            Passed::Piece& piece = passed.pieces[std::exchange(offset, offset + bytes)];
            if (value.name == "_") continue;
            if (!loads && piece.holder.empty()) piece = {flat_.add_register(64), bytes};
            if (piece.bytes < bytes || bytes > 8)
                throw Refusal("passes a struct to a function that reads it in other pieces");
            if (loads)
                emit("cvt", {type, "u64"}, {value, named(piece.holder)}, access.guard);
            else if (value.kind == Operand::Kind::name)
                emit("cvt", {"u64", type}, {named(piece.holder), value}, access.guard);
            else
                emit("mov", {"b64"}, {named(piece.holder), literal(value.bits)}, access.guard);
        }
    }

    void copy_call(Instance& instance, const Instruction& call) {
        const auto target = std::ranges::find(call.operands, Operand::Kind::name, &Operand::kind);
        const std::string name = target == call.operands.end() ? "" : target->name;
        if (name == "__assertfail") return emit("trap", {}, {}, call.guard);
        const auto callee = std::ranges::find(module_.functions, name, &ptx::Function::name);
        if (callee == module_.functions.end()) throw Refusal("calls a function through a pointer");
        for (const Instance* outer = &instance; outer; outer = outer->caller)
            if (&outer->function == &*callee) throw Refusal("recurses");

        Instance inner{*callee, &instance};
        const auto bind = [&](const std::vector<ptx::Variable>& formals, const Operand& actuals) {
            for (std::size_t i = 0; i < formals.size(); ++i) {
                const auto actual = instance.passed.find(actuals.parts.at(i).name);
                if (actual == instance.passed.end()) throw Refusal("passes a register to a function");
                inner.passed[formals[i].name] = actual->second;
            }
        };
        if (!callee->returns.empty()) bind(callee->returns, call.operands.front());
        if (!callee->parameters.empty()) bind(callee->parameters, *std::next(target));
        if (name == "vprintf") {
            Passed::Piece& result =
                inner.passed.at(callee->returns.at(0).name)->pieces[0] = {flat_.add_register(64), 4};
            return emit("mov", {"b64"}, {named(result.holder), literal(0)});
        }
        if (!callee->has_body) throw Refusal(fmt::format("calls `{}`", name));

        const std::string skipped = fmt::format("$past{}", instances_);
        if (call.guard)
            emit("bra", {}, {named(skipped)}, Operand{.name = call.guard->name, .negated = !call.guard->negated});
        copy_body(inner);
        if (call.guard) place_label(skipped);
    }

    const ptx::Module& module_;
    FlatKernel flat_;
    int instances_ = 0;
    std::vector<Instruction> start_;
    std::map<std::pair<std::string, bool>, std::string> addresses_;
    std::unordered_map<const ptx::Variable*, std::string> variable_names_;
};

}  // namespace

std::string FlatKernel::add_register(int bits) {
    register_bits.push_back(bits);
    return register_name(register_bits.size() - 1);
}

std::unordered_map<std::string, std::size_t> FlatKernel::label_places() const {
    std::unordered_map<std::string, std::size_t> places;
    for (const ptx::Label& label : function.labels) places[label.name] = label.instruction;
    return places;
}

Operand literal(std::int64_t bits) { return {.kind = Operand::Kind::integer, .bits = bits}; }
std::string register_name(std::size_t number) { return fmt::format("{}{}", register_prefix, number); }
std::string variable_name(std::size_t number) { return fmt::format("{}{}", variable_prefix, number); }
std::optional<std::size_t> register_number(const Operand& operand) {
    return number_after(register_prefix, operand.name);
}
std::optional<std::size_t> variable_number(const Operand& operand) {
    return number_after(variable_prefix, operand.name);
}

FlatKernel flatten(const ptx::Module& module, const ptx::Function& kernel) { return Flattener(module).run(kernel); }

}  // namespace runner::screen
