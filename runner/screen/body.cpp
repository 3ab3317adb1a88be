#include "screen/body.hpp"

#include <algorithm>

#include "ptx/effects.hpp"
#include "ptx/print.hpp"
#include "screen/access_checks.hpp"

namespace runner::screen {
namespace {

using ptx::Operation;

constexpr std::string_view finish_label = "$finish";

LaneSource lane_source_of(const Statement& statement) {
    if (statement.meaning.operation != Operation::shuffle) return LaneSource::none;
    if (statement.instruction.has("up")) return LaneSource::up;
    if (statement.instruction.has("down")) return LaneSource::down;
    return statement.instruction.has("bfly") ? LaneSource::butterfly : LaneSource::index;
}

class BodyWriter {
public:
    BodyWriter(const TracedKernel& kernel, const Skeleton& skeleton, const SharedPlacement& shared, CodeWriter& code)
        : kernel_(kernel),
          skeleton_(skeleton),
          shared_(shared),
          code_(code),
          accesses_(kernel, skeleton.traits, shared, code),
          has_shadow_(shared.plan.is_accessed && !skeleton.traits.needs_replay) {}

    void write() {
        start();
        const std::vector<ptx::Label>& labels = kernel_.flat.function.labels;
        auto label = labels.begin();
        for (std::size_t site = 0; site < kernel_.statements.size(); ++site) {
            for (; label != labels.end() && label->instruction == site; ++label) {
                end_straight_line();
                code_.line("{}", ptx::to_text(*label));
            }
            write_statement(site);
        }
        finish();
    }

private:
    void start() {
        code_.inline_call("screen_record", {}, {{64, "%record"}});
        code_.inline_call("screen_identity", {}, {{64, "%who"}});
        for (const char* count : {"%fingerprint", "%barriers", "%warp_phase", "%marks", "%misalignment"})
            code_.line("mov.b32 {}, 0;", count);
        code_.line("setp.ne.u32 %strays, 0, 0;");
        if (!has_shadow_) return;
        code_.call("screen_start_watch", {}, {{32, "%turns"}});
        code_.line("setp.ne.u32 %watches, %turns, 0;");
        take_next_turn();
    }

    void finish() {
        code_.line("{}:", finish_label);
        code_.line("setp.ne.or.u32 %strays, %misalignment, 0, %strays;");
        code_.raise_if("%strays", stopped);
        if (std::ranges::any_of(kernel_.objects, &KernelObject::is_tallied))
            code_.inline_call("screen_count_marks", {{64, "%record"}, {32, "%marks"}});
        // Without barriers to compare, a thread that has hashed nothing has nothing to tell.
        if (!has_counted_barrier_) {
            code_.line("setp.eq.u32 %test, %fingerprint, 0;");
            code_.line("@%test exit;");
        }
        code_.call("screen_finish", {{64, "%record"}, {32, "%fingerprint"}, {32, "%barriers"}});
        code_.line("exit;");
    }

    void take_next_turn() {
        code_.line("shf.r.wrap.b32 %turns, %turns, %turns, 1;");
        code_.line("setp.lt.s32 %has_turn, %turns, 0;");
    }

    void end_straight_line() {
        accesses_.flush();
        has_checked_whole_warp_ = false;
    }

    void write_statement(std::size_t site) {
        const Statement& statement = kernel_.statements[site];
        const bool is_kept = skeleton_.keeps[site];
        const auto is_deferred_address = [&](std::size_t result) { return accesses_.has_deferred_use_of(result); };
        if (statement.meaning.is({Operation::branch, Operation::indexed_branch, Operation::leave})) end_straight_line();
        if (is_kept && std::ranges::any_of(statement.results, is_deferred_address)) accesses_.flush();

        if (statement.instruction.opcode == forget_opcode) {
            accesses_.flush();
            return accesses_.forget(object_named(statement.instruction.operands[0]));
        }
        if (statement.meaning.operation == Operation::leave) return leave(statement);
        if (!statement.is_checked()) {
            if (is_kept) copy(statement);
            return;
        }
        if (!is_kept && accesses_.defer(site)) return;

        if (statement.synchronises() || !statement.accesses.empty()) accesses_.flush();
        const std::string skipped = code_.skip_unless_guard(statement.instruction);
        if (statement.divisor) check_divisor(statement);
        if (statement.unset_mark) check_mark(*statement.unset_mark);
        if (statement.lane_mask) check_lanes(site);
        accesses_.check(site, is_kept);
        if (statement.synchronises())
            synchronise(site);
        else
            hash_and_copy(site);
        if (is_kept && skeleton_.traits.polls && may_poll(statement)) code_.exit_after_stop();
        code_.place(skipped);
    }

    std::size_t object_named(const ptx::Operand& variable) const {
        return kernel_.first_variable + *variable_number(variable);
    }

    void leave(const Statement& statement) {
        const std::string skipped = code_.skip_unless_guard(statement.instruction);
        if (statement.instruction.opcode == "trap") {
            code_.line("setp.eq.u32 %test, 0, 0;");
            code_.stop_if("%test");
        }
        code_.line("bra {};", finish_label);
        code_.place(skipped);
    }

    /// The screen has its variables in other places than the kernel has.
    void copy(const Statement& statement) {
        ptx::Instruction instruction = statement.instruction;
        if (statement.meaning.operation == Operation::move) {
            ptx::Operand& source = instruction.operands.at(1);
            std::string in_table;
            if (source.name == "%dynamic_smem_size")
                in_table = CodeWriter::in_head(offsetof(TableHead, dynamic_shared_bytes));
            if (variable_number(source)) {
                const std::size_t object = object_named(source);
                const KernelObject::Home home = kernel_.objects[object].home;
                if (home == KernelObject::Home::shared) source.name = shared_.address_of(object);
                if (home == KernelObject::Home::table)
                    in_table = CodeWriter::in_object(object, offsetof(TableObject, address));
            }
            if (!in_table.empty()) {
                instruction.opcode = "ld.const";
                source.name = in_table;
            }
        }
        // A constant has a generic address, and keeps it.
        if (statement.meaning.space == ptx::Space::constant) {
            std::erase(instruction.modifiers, "const");
            if (statement.meaning.operation == Operation::convert_address) {
                instruction.opcode = "mov";
                std::erase(instruction.modifiers, "to");
            }
        }
        code_.line("{}", ptx::to_text(instruction));
    }

    void check_divisor(const Statement& statement) {
        code_.line("setp.eq.b{} %test, {}, 0;", statement.meaning.type.bits, ptx::to_text(*statement.divisor));
        code_.raise_if("%test", divides_by_zero);
    }

    void check_mark(const ptx::Operand& mark) {
        code_.line("setp.ne.b32 %test, {}, 0;", mark.name);
        code_.raise_if("%test", reads_unwritten);
    }

    void check_lanes(std::size_t site) {
        const Statement& statement = kernel_.statements[site];
        const bool is_for_matrices =
            statement.meaning.moves_matrix() || statement.meaning.operation == Operation::matrix_product;
        if (is_for_matrices && !statement.instruction.guard && std::exchange(has_checked_whole_warp_, true)) return;

        const std::string mask = ptx::to_text(*statement.lane_mask);
        code_.hash(site, mask);
        // The kernel itself waits here. No other collective is waited for, since a wrong one may never fill.
        const bool is_barrier = statement.meaning.operation == Operation::warp_barrier;
        if (is_barrier) code_.line("bar.warp.sync {};", mask);
        code_.line("activemask.b32 %narrow;");
        code_.line("and.b32 %narrow, %narrow, {};", mask);
        code_.line("setp.eq.b32 %test, %narrow, -1;");
        if (is_barrier) {
            code_.line("@%test add.u32 %warp_phase, %warp_phase, 1;");
            code_.line("cvt.u64.u32 %wide, %warp_phase;");
            code_.line("bfi.b64 %who, %wide, %who, {}, {};", cell_warp_phase_shift, warp_phase_bits);
        }
        const std::string is_whole = code_.skip_if("%test");
        const LaneSource source = lane_source_of(statement);
        const auto lane_operand = [&](std::size_t index) {
            return source == LaneSource::none ? "0" : ptx::to_text(statement.instruction.operands[index]);
        };
        code_.call("screen_check_lanes", {{32, mask},
                                          {32, std::to_string(static_cast<unsigned>(source))},
                                          {32, lane_operand(2)},
                                          {32, lane_operand(3)}});
        code_.place(is_whole);
    }

    void hash_operands(std::size_t site) {
        const Statement& statement = kernel_.statements[site];
        const bool is_event = statement.synchronises() || ptx::moves_registers(statement.instruction);
        if (is_event && statement.hashed.empty()) code_.hash(site, "0");
        for (const ptx::Operand& operand : statement.hashed) {
            code_.hash(site, code_.narrowed(operand));
            if (operand.kind == ptx::Operand::Kind::address || code_.bits_of(operand) != 64) continue;
            code_.line("mov.b64 {{%size, %narrow}}, {};", operand.name);
            code_.hash(site, "%narrow");
        }
    }

    void hash_and_copy(std::size_t site) {
        hash_operands(site);
        if (skeleton_.keeps[site]) copy(kernel_.statements[site]);
    }

    void synchronise(std::size_t site) {
        const Statement& statement = kernel_.statements[site];
        if (statement.meaning.operation == Operation::warp_barrier) return;  // Its lanes have met in their check.
        if (may_poll(statement)) return wait_at_mbarrier(site);
        if (!skeleton_.traits.counts_barriers || !statement.meets_whole_block()) return hash_and_copy(site);

        has_counted_barrier_ = true;
        hash_operands(site);
        code_.line("mad.lo.u32 %barriers, %barriers, 0x9e3779b1, {};", code_.key_of(site));
        if (skeleton_.keeps[site] && !statement.results.empty())
            copy(statement);
        else
            code_.line("barrier.sync 0;");
        code_.line("ld.const.u64 %wide, {};", CodeWriter::in_head(offsetof(TableHead, barrier_step)));
        code_.line("add.u64 %who, %who, %wide;");
        if (has_shadow_) take_next_turn();
    }

    /// How often a wait fails is no part of the fingerprint.
    void wait_at_mbarrier(std::size_t site) {
        const Statement& statement = kernel_.statements[site];
        const std::string& has_passed = statement.instruction.operands.at(0).name;
        if (skeleton_.keeps[site])
            copy(statement);
        else
            code_.line("setp.eq.u32 {}, 0, 0;", has_passed);
        const std::string failed = code_.skip_if("!" + has_passed);
        hash_operands(site);
        code_.place(failed);
    }

    const TracedKernel& kernel_;
    const Skeleton& skeleton_;
    const SharedPlacement& shared_;
    CodeWriter& code_;
    AccessChecks accesses_;
    const bool has_shadow_;
    bool has_counted_barrier_ = false;
    bool has_checked_whole_warp_ = false;  ///< Since the last label or branch.
};

}  // namespace

void write_body(const TracedKernel& kernel, const Skeleton& skeleton, const SharedPlacement& shared, CodeWriter& code) {
    BodyWriter(kernel, skeleton, shared, code).write();
}

}  // namespace runner::screen
