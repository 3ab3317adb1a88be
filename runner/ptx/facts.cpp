#include "ptx/facts.hpp"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "ptx/effects.hpp"
#include "ptx/semantics.hpp"

namespace runner::ptx {
namespace {

using Names = std::unordered_set<std::string_view>;

template <class Visit>
void each_name(std::span<const Operand> operands, const Visit& visit) {
    for (const Operand& operand : operands) {
        if (!operand.name.empty()) visit(operand.name);
        each_name(operand.parts, visit);
    }
}

/// The functions and module variables that a kernel names, directly or through others. The kernel comes first.
struct ReachableNames {
    ReachableNames(const Module& module, const Function& kernel) : functions{&kernel} {
        for (const Function& function : module.functions)
            if (!function.is_kernel) unseen_functions_[function.name] = &function;
        for (const Variable& variable : module.variables) unseen_variables_[variable.name] = &variable;

        const auto visit = [&](const std::string& name) {
            if (name[0] == '%') return;
            if (auto node = unseen_functions_.extract(name)) functions.push_back(node.mapped());
            if (auto node = unseen_variables_.extract(name)) variables.push_back(node.mapped());
        };
        for (std::size_t f = 0, v = 0; f < functions.size() || v < variables.size();) {
            if (f < functions.size())
                for (const Instruction& instruction : functions[f++]->body) each_name(instruction.operands, visit);
            else
                for (const Variable::Relocation& address : variables[v++]->relocations) visit(address.symbol);
        }
    }

    std::vector<const Function*> functions;
    std::vector<const Variable*> variables;

private:
    std::unordered_map<std::string_view, const Function*> unseen_functions_;
    std::unordered_map<std::string_view, const Variable*> unseen_variables_;
};

/// The functions that one calls. A call through a pointer may reach any whose address is taken.
std::vector<const Function*> callees_of(const Function& caller, const ReachableNames& reach, const Names& pointed_to) {
    Names called;
    for (const Instruction& instruction : caller.body) {
        if (semantics_of(instruction).operation != Operation::call) continue;
        const auto callee = std::ranges::find(instruction.operands, Operand::Kind::name, &Operand::kind);
        if (callee == instruction.operands.end()) continue;
        if (callee->name.starts_with('%'))
            called.insert(pointed_to.begin(), pointed_to.end());
        else
            called.insert(callee->name);
    }
    std::vector<const Function*> callees;
    for (const Function* function : reach.functions)
        if (called.contains(function->name)) callees.push_back(function);
    return callees;
}

bool may_recurse(const ReachableNames& reach) {
    if (reach.functions.size() == 1) return false;
    Names pointed_to;
    for (const Variable* variable : reach.variables)
        for (const Variable::Relocation& address : variable->relocations) pointed_to.insert(address.symbol);
    for (const Function* function : reach.functions)
        for (const Instruction& instruction : function->body)
            if (semantics_of(instruction).operation == Operation::move)
                each_name(instruction.operands, [&](const std::string& name) { pointed_to.insert(name); });

    // Take away the functions that call none of those left. Only a circle of calls remains.
    std::unordered_map<const Function*, std::vector<const Function*>> left;
    for (const Function* function : reach.functions) left[function] = callees_of(*function, reach, pointed_to);
    const auto is_leaf = [&](const auto& entry) {
        return std::ranges::none_of(entry.second, [&](const Function* callee) { return left.contains(callee); });
    };
    while (std::erase_if(left, is_leaf) > 0) continue;
    return !left.empty();
}

/// Where to note that a special register is read, or null if it has no axes that matter.
KernelFacts::Axes* axes_for(std::string_view special, KernelFacts& facts) {
    if (special == "%tid") return &facts.reads_thread_index;
    if (special == "%ntid") return &facts.reads_block_size;
    if (is_one_of(special, {"%ctaid", "%clusterid", "%cluster_ctaid"})) return &facts.reads_block_index;
    if (is_one_of(special, {"%nctaid", "%nclusterid"})) return &facts.reads_grid_size;
    return nullptr;
}

void note_special_register(std::string_view name, KernelFacts& facts) {
    const std::string_view base = name.substr(0, name.find('.'));
    KernelFacts::Axes* axes = axes_for(base, facts);
    for (int axis = 0; axes && axis < 3; ++axis)
        if (base == name || name.back() == "xyz"[axis]) (*axes)[axis] = true;
    if (is_one_of(name, {"%laneid", "%warpid"})) facts.reads_thread_index[0] = true;
    if (name == "%cluster_ctarank") facts.reads_block_index[0] = true;
}

void note_barrier(const Instruction& instruction, const Semantics& meaning, KernelFacts& facts) {
    constexpr int all_barriers = 16;
    const std::size_t position = meaning.barrier == BarrierAction::reduce ? 1 : 0;
    if (instruction.operands.size() <= position) return;
    const Operand& number = instruction.operands[position];
    const bool known = number.kind == Operand::Kind::integer && number.bits >= 0 && number.bits < all_barriers;
    facts.barriers = std::max(facts.barriers, known ? static_cast<int>(number.bits) + 1 : all_barriers);
}

/// The compiler gives an atomic a result whether or not the source uses it.
bool sees_order_of_atomics(const Function& function) {
    Names results;
    for (const Instruction& instruction : function.body) {
        const Semantics meaning = semantics_of(instruction);
        if (meaning.operation != Operation::atomic || instruction.operands.empty()) continue;
        if (meaning.update == AtomicUpdate::exchange || meaning.update == AtomicUpdate::cas) return true;
        const Operand& result = instruction.operands[0];
        results.insert(result.name);
        each_name(result.parts, [&](const std::string& name) { results.insert(name); });
    }
    if (results.empty()) return false;
    bool is_read = false;
    for (const Instruction& instruction : function.body) {
        const std::size_t first_source = has_result(instruction, semantics_of(instruction)) ? 1 : 0;
        each_name(std::span(instruction.operands).subspan(first_source),
                  [&](const std::string& name) { is_read |= results.contains(name); });
    }
    return is_read;
}

/// The kernel's own variables come first, then the module's, then those of the functions that it calls.
SharedLayout lay_out_shared(const ReachableNames& reach) {
    std::vector<const Variable*> in_order = reach.variables;
    std::ranges::sort(in_order);
    for (const Function* function : reach.functions) {
        auto place = function == reach.functions[0] ? in_order.begin() : in_order.end();
        for (const Variable& variable : function->variables)
            if (variable.space == Space::shared) place = in_order.insert(place, &variable) + 1;
    }

    constexpr int least_dynamic_alignment = 16;
    SharedLayout layout;
    int dynamic_alignment = 0;
    for (const Variable* variable : in_order) {
        if (variable->space != Space::shared) continue;
        if (variable->external) {
            dynamic_alignment = std::max({dynamic_alignment, variable->alignment, least_dynamic_alignment});
            continue;
        }
        layout.offsets[variable] = round_up(layout.static_bytes, variable->alignment);
        layout.static_bytes = layout.offsets[variable] + variable->bytes;
    }
    if (dynamic_alignment > 0) layout.dynamic_offset = round_up(layout.static_bytes, dynamic_alignment);
    return layout;
}

/// The one double multiplication in the slow path of sinf and its kin: by pi / 2^65.
bool reduces_an_angle(const Instruction& instruction, const Semantics& meaning) {
    return meaning.operation == Operation::multiply && instruction.operands.size() == 3 &&
           instruction.operands[2].bits == 0x3BF921FB54442D19;
}

const Instruction* first_double_in(const Function& function, bool prints) {
    // Registers that hold a double only on its way through sinf or to printf.
    Names in_passing;
    for (const Instruction& instruction : function.body) {
        if (!instruction.has("f64")) continue;
        const Semantics meaning = semantics_of(instruction);
        const bool for_printf = prints && meaning.operation == Operation::store && meaning.space != Space::global;
        if (for_printf || reduces_an_angle(instruction, meaning))
            each_name(instruction.operands, [&](const std::string& name) { in_passing.insert(name); });
    }
    for (const Instruction& instruction : function.body) {
        if (!instruction.has("f64")) continue;
        const Semantics meaning = semantics_of(instruction);
        if (reduces_an_angle(instruction, meaning)) continue;
        if (meaning.is({Operation::load, Operation::store, Operation::move, Operation::select})) continue;
        bool passing = false;
        if (meaning.operation == Operation::convert)
            each_name(instruction.operands, [&](const std::string& name) { passing |= in_passing.contains(name); });
        if (!passing) return &instruction;
    }
    return nullptr;
}

bool is_users_file(const std::string& name) {
    if (name.empty() || name.starts_with("runner/") || name.starts_with('<')) return false;
    for (const char* library : {"__nv_nvrtc_builtin_header", "/triton/language/", "-packages/numba"})
        if (name.find(library) != std::string::npos) return false;
    // A toolkit can be installed anywhere, so it is known by what its include folder holds.
    constexpr std::string_view folder = "/include/";
    for (std::size_t at = name.find(folder); at != std::string::npos; at = name.find(folder, at + 1)) {
        const std::string root = name.substr(0, at + folder.size());
        std::error_code ignored;
        for (const char* landmark : {"cuda_runtime.h", "nv/target", "crt/host_defines.h"})
            if (std::filesystem::exists(root + landmark, ignored)) return false;
    }
    return true;
}

/// By the PTX ISA's notes on targets. It leaves out what the compiler itself picks by the architecture, such as
/// tanh.approx and arithmetic on halves, and gives 0 for those.
int first_architecture_with(const Instruction& instruction) {
    const std::string& opcode = instruction.opcode;
    if (is_one_of(opcode, {"ldmatrix", "movmatrix"})) return 75;
    if (opcode == "mma") return instruction.has("m8n8k4") ? 70 : 75;
    if (opcode == "wmma" && (instruction.has("m8n8k32") || instruction.has("m8n8k128"))) return 75;
    if (opcode == "wmma") return instruction.has("s32") ? 72 : 70;
    if (is_one_of(opcode, {"match", "nanosleep"})) return 70;
    if (is_one_of(opcode, {"dp4a", "dp2a"})) return 61;
    if (is_one_of(opcode, {"atom", "red"}) && instruction.has("f64")) return 60;
    return opcode == "shfl" ? 30 : 0;
}

void note_if_newest(const Module& module, const Instruction& instruction, KernelFacts& facts) {
    const int architecture = first_architecture_with(instruction);
    if (architecture <= (facts.newest_instruction ? facts.newest_instruction->architecture : 0)) return;
    const std::string name = instruction.opcode + (instruction.has("f64") ? ".f64" : "");
    facts.newest_instruction = {architecture, name, user_location(module, instruction)};
}

}  // namespace

SharedLayout shared_layout_of(const Module& module, const Function& kernel) {
    return lay_out_shared(ReachableNames(module, kernel));
}

KernelFacts facts_of(const Module& module, const Function& kernel) {
    KernelFacts facts{.max_threads = kernel.max_threads,
                      .required_threads = kernel.required_threads,
                      .required_cluster = kernel.required_cluster,
                      .max_cluster_blocks = kernel.max_cluster_blocks,
                      .explicit_cluster = kernel.explicit_cluster,
                      .grid_counts_clusters = kernel.grid_counts_clusters,
                      .is_architecture_specific = module.is_architecture_specific};
    for (const Variable& parameter : kernel.parameters)
        facts.parameter_bytes = round_up(facts.parameter_bytes, parameter.alignment) + parameter.bytes;
    for (const Variable& variable : module.variables)
        if (variable.space == Space::global && !variable.external && !is_compiler_made(variable))
            facts.global_variables.push_back(variable.name);

    const ReachableNames reach(module, kernel);
    bool finds_grid_barrier = false, may_load_flag = false, acquires = false;
    for (const Function* function : reach.functions) {
        facts.prints |= is_one_of(function->name, {"vprintf", "__assertfail"});
        for (const Instruction& instruction : function->body) {
            using enum Operation;
            const Semantics meaning = semantics_of(instruction);
            if (meaning.is({move, convert})) {
                each_name(instruction.operands, [&](const std::string& name) {
                    note_special_register(name, facts);
                    // The driver puts the address of a cooperative launch's barrier here.
                    finds_grid_barrier |= name == "%envreg2";
                });
            }
            if (meaning.operation == block_barrier) note_barrier(instruction, meaning, facts);
            note_if_newest(module, instruction, facts);
            facts.has_unbounded_stack |= instruction.opcode == "alloca";
            facts.uses_atomics |= meaning.is_atomic();
            may_load_flag |= meaning.may_load_flag();
            acquires |= (meaning.operation == load || meaning.fence == FenceKind::memory) && meaning.acquires();
            facts.uses_warp_primitives |=
                meaning.is({shuffle, vote, match, warp_reduction, matrix_product, matrix_transpose, fragment_load,
                            fragment_store, tile_load, tile_store});
        }
    }
    facts.sees_order_of_atomics = facts.uses_atomics && std::ranges::any_of(reach.functions, [](const Function* each) {
                                      return sees_order_of_atomics(*each);
                                  });
    facts.sees_order_of_atomics |= may_load_flag && acquires;
    facts.has_unbounded_stack |= may_recurse(reach);
    const SharedLayout shared = lay_out_shared(reach);
    facts.static_shared_bytes = shared.static_bytes;
    facts.uses_dynamic_shared = shared.dynamic_offset.has_value();
    facts.syncs_grid = finds_grid_barrier && facts.uses_atomics;

    for (const Function* function : reach.functions) {
        if (function->name.starts_with("__internal_")) continue;
        if (const Instruction* instruction = first_double_in(*function, facts.prints)) {
            facts.first_double = user_location(module, *instruction);
            break;
        }
    }
    return facts;
}

Location user_location(const Module& module, const Instruction& instruction) {
    for (const SourcePosition& position : instruction.positions) {
        const auto file = static_cast<std::size_t>(position.file);
        if (position.line > 0 && file < module.files.size() && is_users_file(module.files[file]))
            return {module.files[file], position.line, position.column};
    }
    return {};
}

}  // namespace runner::ptx
