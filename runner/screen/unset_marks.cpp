#include "screen/unset_marks.hpp"

#include <algorithm>
#include <unordered_map>

#include "ptx/effects.hpp"
#include "ptx/unset_registers.hpp"

namespace runner::screen {
namespace {

std::vector<bool> unset_registers_of(const FlatKernel& kernel, std::span<const Statement> statements) {
    using ptx::Operation;
    const std::unordered_map<std::string, std::size_t> places = kernel.label_places();
    std::vector<ptx::RegisterUse> steps;
    for (const Statement& statement : statements) {
        const ptx::Instruction& instruction = statement.instruction;
        ptx::RegisterUse& step = steps.emplace_back(ptx::RegisterUse{
            .reads = statement.sources,
            .writes = statement.results,
            .leaves = statement.meaning.is({Operation::branch, Operation::indexed_branch, Operation::leave}),
            .has_guard = instruction.guard.has_value()});
        if (statement.meaning.operation == Operation::branch)
            step.targets = {places.at(instruction.operands.at(0).name)};
        if (statement.meaning.operation != Operation::indexed_branch) continue;
        for (const ptx::Label& list : kernel.function.labels)
            if (list.name == instruction.operands.at(1).name)
                for (const std::string& target : list.targets) step.targets.push_back(places.at(target));
    }
    return ptx::find_unset_registers(steps, kernel.register_bits.size() + 1);
}

/// A struct's padding is a register that nothing ever sets, and that is only packed, shuffled and stored. Marks know no
/// bytes, so it would have every block flagged.
void leave_out_padding(std::vector<bool>& is_unset, std::span<const Statement> statements) {
    std::vector<bool> is_variable(is_unset.size());
    for (const Statement& statement : statements) {
        for (const std::size_t result : statement.results) is_variable[result] = true;
        const bool packs = statement.meaning.operation == ptx::Operation::move &&
                           statement.instruction.operands.at(1).kind == ptx::Operand::Kind::vector;
        if (packs || statement.meaning.is({ptx::Operation::shuffle, ptx::Operation::store})) continue;
        for (const std::size_t source : statement.sources) is_variable[source] = true;
    }
    for (std::size_t number = 0; number < is_unset.size(); ++number)
        if (!is_variable[number]) is_unset[number] = false;
}

bool passes_marks_on(const Statement& statement) {
    return statement.meaning.operation == ptx::Operation::shuffle ||
           ptx::only_computes(statement.instruction, statement.meaning);
}

class MarkWriter {
public:
    MarkWriter(FlatKernel& kernel, std::span<const Statement> statements, const std::vector<bool>& is_unset)
        : kernel_(kernel), statements_(statements), marks_(is_unset.size()) {
        for (std::size_t number = 0; number < marks_.size(); ++number) {
            if (!is_unset[number]) continue;
            marks_[number] = new_register();
            emit("mov", {*marks_[number], literal(1)});
        }
        while (mark_results()) {
        }
    }

    void write() {
        std::vector<std::size_t> new_places;
        for (const Statement& statement : statements_) {
            new_places.push_back(body_.size());
            write_marks(statement);
            body_.push_back(statement.instruction);
        }
        new_places.push_back(body_.size());
        for (ptx::Label& label : kernel_.function.labels) label.instruction = new_places[label.instruction];
        kernel_.function.body = std::move(body_);
    }

private:
    using Operand = ptx::Operand;

    Operand new_register() { return {.name = kernel_.add_register(32)}; }

    void emit(std::string opcode, std::vector<Operand> operands, const std::optional<Operand>& guard = {}) {
        body_.push_back({std::move(opcode), {"b32"}, guard, std::move(operands)});
    }

    bool reads_marked(const Statement& statement) const {
        return std::ranges::any_of(statement.sources, [&](std::size_t source) { return marks_[source].has_value(); });
    }

    Operand mark_of(const Operand& value) const {
        const std::optional<std::size_t> number = register_number(value);
        return number ? marks_[*number].value_or(literal(0)) : literal(0);
    }

    /// Gives a mark to what is computed from a register that has one. False if all had theirs.
    bool mark_results() {
        const std::size_t before = kernel_.register_bits.size();
        for (const Statement& statement : statements_) {
            if (!passes_marks_on(statement) || !reads_marked(statement)) continue;
            for (const std::size_t result : statement.results)
                if (!marks_[result]) marks_[result] = new_register();
        }
        return kernel_.register_bits.size() > before;
    }

    /// The mark of the statement's results. A selection or a shuffle takes it from the value that it picks.
    Operand write_mark_of_results(const Statement& statement) {
        const ptx::Instruction& instruction = statement.instruction;
        const std::vector<Operand>& operands = instruction.operands;
        Operand mark = new_register();
        std::vector<std::size_t> others;
        if (instruction.opcode == "selp") {
            emit("selp", {mark, mark_of(operands.at(1)), mark_of(operands.at(2)), operands.at(3)});
            add_registers(operands[3], others);
        } else if (statement.meaning.operation == ptx::Operation::shuffle) {
            emit("mov", {mark, mark_of(operands.at(1))});
            ptx::Instruction& shuffle = body_.emplace_back(instruction);
            shuffle.operands[0] = shuffle.operands[1] = mark;
            for (const Operand& each : std::span(operands).subspan(2)) add_registers(each, others);
        } else {
            emit("mov", {mark, literal(0)});
            others = statement.sources;
        }
        for (const std::size_t other : others)
            if (marks_[other]) emit("or", {mark, mark, *marks_[other]});
        return mark;
    }

    /// They come before the statement, which may overwrite its own guard or sources.
    void write_marks(const Statement& statement) {
        const std::optional<Operand>& guard = statement.instruction.guard;
        const Operand mark_of_guard = guard ? mark_of(*guard) : literal(0);
        if (mark_of_guard.kind == Operand::Kind::name) emit(std::string(test_mark_opcode), {mark_of_guard});

        Operand mark = literal(0);
        if (passes_marks_on(statement)) {
            if (reads_marked(statement)) mark = write_mark_of_results(statement);
        } else {
            for (const std::size_t source : statement.sources)
                if (marks_[source]) emit(std::string(test_mark_opcode), {*marks_[source]}, guard);
        }
        for (const std::size_t result : statement.results)
            if (marks_[result]) emit("mov", {*marks_[result], mark}, guard);
    }

    FlatKernel& kernel_;
    const std::span<const Statement> statements_;
    std::vector<std::optional<Operand>> marks_;  ///< By the number of one of the kernel's own registers.
    std::vector<ptx::Instruction> body_;
};

}  // namespace

bool add_unset_marks(FlatKernel& kernel, std::span<const Statement> statements) {
    std::vector<bool> is_unset = unset_registers_of(kernel, statements);
    leave_out_padding(is_unset, statements);
    if (std::ranges::count(is_unset, true) == 0) return false;
    MarkWriter(kernel, statements, is_unset).write();
    return true;
}

}  // namespace runner::screen
