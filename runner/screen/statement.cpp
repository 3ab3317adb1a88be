#include "screen/statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "ptx/effects.hpp"

namespace runner::screen {
namespace {

using ptx::Operand;
using ptx::Operation;
using ptx::Space;
using Shape = Access::Shape;

constexpr int bulk_alignment = 16;

class StatementReader {
public:
    StatementReader(const FlatKernel& kernel, const ptx::Instruction& instruction)
        : kernel_(kernel), statement_{instruction, ptx::semantics_of(instruction)} {}

    Statement read() && {
        const bool is_known = meaning_.operation != Operation::other || ptx::only_computes(instruction_, meaning_) ||
                              ptx::is_hint(instruction_) || ptx::moves_registers(instruction_) ||
                              instruction_.opcode == forget_opcode || instruction_.opcode == test_mark_opcode;
        const bool uses_surface = meaning_.operation == Operation::texture && instruction_.opcode.starts_with("su");
        if (!is_known || uses_surface || instruction_.has("pending_count")) refuse_it();
        find_registers();
        if (ptx::is_hint(instruction_)) return std::move(statement_);
        find_accesses();
        find_hashed();
        find_lane_mask();
        find_divisor();
        if (instruction_.opcode == test_mark_opcode) statement_.unset_mark = operand(0);
        return std::move(statement_);
    }

private:
    [[noreturn]] void refuse_it() const { throw Refusal(fmt::format("has the instruction `{}`", instruction_.opcode)); }

    const Operand& operand(std::size_t index) const {
        if (index >= instruction_.operands.size()) refuse_it();
        return instruction_.operands[index];
    }

    int bits_of(const Operand& value) const {
        const std::optional<std::size_t> number = register_number(value);
        return number ? kernel_.register_bits[*number] : 0;
    }

    void find_registers() {
        const bool has_result = ptx::has_result(instruction_, meaning_);
        for (const Operand& each : instruction_.operands)
            add_registers(each, has_result && &each == &operand(0) ? statement_.results : statement_.sources);
        if (instruction_.guard) add_registers(*instruction_.guard, statement_.sources);
        const std::size_t carry = kernel_.register_bits.size();
        if (ptx::reads_carry(instruction_)) statement_.sources.push_back(carry);
        if (ptx::writes_carry(instruction_)) statement_.results.push_back(carry);
    }

    Access& add_access(std::size_t index, Space space, bool writes, Shape shape, int bytes = 0) {
        operand(index);
        return statement_.accesses.emplace_back(
            Access{index, space, !writes, writes, shape, bytes, std::max(bytes, 1)});
    }

    void add_tile(std::size_t index, bool writes) {
        const int tiles = instruction_.has("x4") ? 4 : 1 + int{instruction_.has("x2")};
        if (!instruction_.has("m8n8")) refuse_it();
        add_access(index, meaning_.space, writes, Shape::tile_row, meaning_.bytes()).lines = 8 * tiles;
    }

    void add_fragment(std::size_t index, bool writes) {
        int m = 0, n = 0, k = 0;
        for (const std::string& modifier : instruction_.modifiers)
            if (std::sscanf(modifier.c_str(), "m%dn%dk%d", &m, &n, &k) == 3) break;
        if (k == 0 || meaning_.type.bits < 8) refuse_it();
        int rows = instruction_.has("b") ? k : m, columns = instruction_.has("a") ? k : n;
        if (instruction_.has("col")) std::swap(rows, columns);
        Access& access = add_access(index, meaning_.space, writes, Shape::fragment, columns * meaning_.element_bytes);
        access.alignment = std::min(access.bytes, 16);
        access.lines = rows;
        access.amount = instruction_.operands.size() > 2 ? operand(2) : Operand{Operand::Kind::integer, "", columns};
    }

    void add_async_copy() {
        add_access(0, Space::shared, true, Shape::plain, meaning_.bytes());
        Access& source = add_access(1, Space::global, false, Shape::sized, meaning_.bytes());
        const std::size_t operands = instruction_.operands.size() - (instruction_.has("L2::cache_hint") ? 1 : 0);
        source.amount = operand(operands > 3 ? 3 : 2);
    }

    void add_side_of_bulk_copy(std::size_t index, Space space, bool writes) {
        const bool has_map = instruction_.has("tensor");
        const bool is_tiled = std::ranges::none_of(instruction_.modifiers, [](const std::string& modifier) {
            return modifier.starts_with("im2col") || modifier.starts_with("tile::");
        });
        if (!is_tiled || (has_map && space == Space::global && operand(index).parts.size() != 1)) refuse_it();
        Shape shape = Shape::opaque;
        if (space == Space::global) shape = has_map ? Shape::box : Shape::sized;
        Access& access = add_access(index, space, writes, shape);
        access.alignment = bulk_alignment;
        access.reads = !writes || meaning_.update != ptx::AtomicUpdate::none;
        if (shape == Shape::sized) access.amount = operand(2);
    }

    void find_accesses() {
        switch (meaning_.operation) {
            case Operation::load:
                // A parameter that is named is in bounds.
                if (!variable_number(operand(1))) add_access(1, meaning_.space, false, Shape::plain, meaning_.bytes());
                break;
            case Operation::store: add_access(0, meaning_.space, true, Shape::plain, meaning_.bytes()); break;
            case Operation::atomic:
                add_access(1, meaning_.space, true, Shape::plain, meaning_.bytes()).reads = true;
                break;
            case Operation::reduction:
                add_access(0, meaning_.space, true, Shape::plain, meaning_.bytes()).reads = true;
                break;
            case Operation::tile_load: add_tile(1, false); break;
            case Operation::tile_store: add_tile(0, true); break;
            case Operation::fragment_load: add_fragment(1, false); break;
            case Operation::fragment_store: add_fragment(0, true); break;
            case Operation::async_copy: add_async_copy(); break;
            case Operation::bulk_copy:
                add_side_of_bulk_copy(0, meaning_.space, true);
                add_side_of_bulk_copy(1, meaning_.source_space, false);
                break;
            case Operation::async_store: add_access(0, Space::cluster_shared, true, Shape::opaque); break;
            case Operation::matrix_product:
                if (statement_.is_warpgroup_product()) add_access(2, Space::shared, false, Shape::opaque);
                break;
            default: break;
        }
        for (const Access& access : statement_.accesses)
            if (access.shape == Shape::plain && access.bytes == 0) refuse_it();
    }

    void find_hashed() {
        std::vector<Operand>& hashed = statement_.hashed;
        if (statement_.is_warpgroup_product()) {
            for (const std::size_t matrix : {1, 2})
                if (operand(matrix).kind == Operand::Kind::name) hashed.push_back(operand(matrix));
        }
        if (meaning_.operation == Operation::shuffle) {
            for (const std::size_t lane : {2, 3})
                if (operand(lane).kind == Operand::Kind::name) hashed.push_back(operand(lane));
        }
        if (!statement_.synchronises() && !meaning_.is({Operation::bulk_copy, Operation::async_store})) return;
        if (meaning_.operation == Operation::fence) return;  // It may name a tensor map, which is in global memory.
        const std::size_t first = ptx::has_result(instruction_, meaning_) ? 1 : 0;
        for (std::size_t index = first; index < instruction_.operands.size(); ++index) {
            const auto is_in_global = [&](const Access& each) {
                return each.operand == index && each.space == Space::global;
            };
            const bool is_address = operand(index).kind == Operand::Kind::address;
            // A wider one is a cache policy, or the state of an mbarrier.
            const bool is_count = (bits_of(operand(index)) == 16 || bits_of(operand(index)) == 32) &&
                                  meaning_.operation != Operation::async_store;
            if (is_address ? std::ranges::none_of(statement_.accesses, is_in_global) : is_count)
                hashed.push_back(operand(index));
        }
    }

    void find_lane_mask() {
        using enum Operation;
        const bool has_mask = meaning_.is({shuffle, vote, match, warp_reduction, warp_barrier});
        if (has_mask && instruction_.has("sync"))
            statement_.lane_mask = instruction_.operands.back();
        else if (meaning_.moves_matrix() || meaning_.is({matrix_product, matrix_transpose}))
            statement_.lane_mask = Operand{Operand::Kind::integer, "", -1};
    }

    void find_divisor() {
        if (!meaning_.is({Operation::divide, Operation::remainder}) || meaning_.type.is_float()) return;
        if (operand(2).kind == Operand::Kind::name || operand(2).bits == 0) statement_.divisor = operand(2);
    }

    const FlatKernel& kernel_;
    Statement statement_;
    const ptx::Instruction& instruction_ = statement_.instruction;
    const ptx::Semantics& meaning_ = statement_.meaning;
};

}  // namespace

bool Statement::is_checked() const {
    return !accesses.empty() || lane_mask || divisor || unset_mark || synchronises() ||
           ptx::moves_registers(instruction);
}

bool Statement::synchronises() const {
    using enum Operation;
    return meaning.is({fence, warp_barrier, block_barrier, cluster_barrier, mbarrier, async_commit, async_wait});
}

bool Statement::meets_whole_block() const {
    if (meaning.operation != Operation::block_barrier || meaning.barrier == ptx::BarrierAction::arrive) return false;
    const bool reduces = meaning.barrier == ptx::BarrierAction::reduce;
    const bool has_count = instruction.operands.size() != (reduces ? 3 : 1);
    if (has_count) return false;
    const Operand& number = instruction.operands[reduces ? 1 : 0];
    return number.kind == Operand::Kind::integer && number.bits == 0;
}

bool Statement::is_warpgroup_product() const {
    return meaning.operation == Operation::matrix_product && meaning.proxy == ptx::Proxy::async;
}

std::vector<Statement> statements_of(const FlatKernel& kernel) {
    std::vector<Statement> statements;
    statements.reserve(kernel.function.body.size());
    for (const ptx::Instruction& instruction : kernel.function.body)
        statements.push_back(StatementReader(kernel, instruction).read());
    return statements;
}

void add_registers(const Operand& operand, std::vector<std::size_t>& registers) {
    if (const std::optional<std::size_t> number = register_number(operand)) registers.push_back(*number);
    for (const Operand& part : operand.parts) add_registers(part, registers);
}

}  // namespace runner::screen
