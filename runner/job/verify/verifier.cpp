#include "job/verify/verifier.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "job/data/data_file.hpp"
#include "job/verify/tolerance.hpp"

namespace runner {
namespace {

bool has_expectation(const Field& field) { return field.expect || field.check; }

/// As a member of a union is, when another is judged.
bool is_judged_under_another_name(const Field& field, const Buffer& buffer) {
    if (has_expectation(field)) return false;
    for (std::int64_t byte = field.offset; byte < field.offset + field.type.bytes(); ++byte) {
        const auto judges_it = [&](const Field& other) {
            return has_expectation(other) && other.offset <= byte && byte < other.offset + other.type.bytes();
        };
        if (std::ranges::none_of(buffer.fields, judges_it)) return false;
    }
    return true;
}

struct ColumnSum {
    Bytes bytes;      ///< A double or an int64.
    double norm = 0;  ///< The root of the sum of squares.
};

/// On the host: partial results are few.
ColumnSum total_of(Device& device, const Column& column) {
    const verify::ColumnComparison& c = column.comparison;
    long double real = 0, squares = 0;
    std::uint64_t whole = 0;
    const std::int64_t per_piece = std::max<std::int64_t>(piece_bytes / c.stride, 1);
    Bytes piece, wanted;
    for (std::int64_t first = 0; first < c.end; first += per_piece) {
        const std::int64_t count = std::min<std::int64_t>(per_piece, c.end - first);
        piece.resize((count - 1) * c.stride + std::int64_t{c.lanes} * c.format.bytes);
        device.read(piece, c.actual + first * c.stride);
        wanted.assign(count, std::byte{1});
        if (c.where != 0) device.read(wanted, c.where + first);
        for (std::int64_t k = 0; k < count * c.lanes; ++k) {
            if (wanted[k / c.lanes] == std::byte{0}) continue;
            const Number value = decode(column.scalar, &piece[k / c.lanes * c.stride + k % c.lanes * c.format.bytes]);
            if (const auto* integer = std::get_if<Integer>(&value)) whole += static_cast<std::uint64_t>(*integer);
            real += to_double(value);
            squares += to_double(value) * to_double(value);
        }
    }
    return {facts_of(column.scalar).is_float() ? bytes_of(static_cast<double>(real)) : bytes_of(whole),
            std::sqrt(static_cast<double>(squares))};
}

bool is_near_miss(const Column& column, const Tolerance& given) {
    if (!facts_of(column.scalar).is_float() || (!given.rtol && !given.atol)) return false;
    return column.tally.counts[verify::wrong] > 0 && looks_like_rounding(column.comparison, column.tally);
}

}  // namespace

bool Verdict::is_complete() const { return !outputs.empty() && std::ranges::all_of(outputs, &OutputSummary::verified); }

Verifier::Verifier(Workspace& workspace)
    : workspace_(workspace),
      producer_(workspace.producer()),
      utilities_(producer_.utilities()),
      plan_(producer_.data_plan().plan()) {
    for (const ArraySpec& spec : producer_.data_plan().specs())
        if (!spec.after_launch) hold(producer_.get(spec));
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer)
        if (!workspace.slot(buffer).is_input() && plan_.buffers[buffer].access != Access::scratch)
            for (std::size_t field = 0; field < plan_.buffers[buffer].fields.size(); ++field) add_output(buffer, field);
}

Address Verifier::hold(std::shared_ptr<DeviceArray> contents) {
    return held_.emplace_back(std::move(contents))->address();
}

Column Verifier::column_of(std::size_t buffer, const Field& field) const {
    const Buffer& owner = plan_.buffers[buffer];
    return {.name = owner.name,
            .member = field.name.empty() ? "" : "." + field.name,
            .shape = owner.shape,
            .scalar = field.type.scalar,
            .location = owner.location,
            .expect_location = field.expect ? field.expect->location : Location(),
            .check_location = field.check ? field.check->location : Location(),
            .comparison = {.actual = workspace_.slot(buffer).contents->address() + field.offset,
                           .stride = owner.element_bytes,
                           .actual_stride = owner.element_bytes,
                           .end = owner.elements(),
                           .lanes = field.type.lanes,
                           .poison = poison,
                           .format = format_of(field.type.scalar)}};
}

void Verifier::add_output(std::size_t buffer, std::size_t index) {
    const Buffer& owner = plan_.buffers[buffer];
    const Field& field = owner.fields[index];
    if (is_judged_under_another_name(field, owner)) return;
    const BufferSpecs& specs = producer_.data_plan().of(buffer);
    OutputField& output =
        outputs_.emplace_back(OutputField{buffer, index, column_of(buffer, field), has_expectation(field)});
    verify::ColumnComparison& c = output.column.comparison;
    const bool starts_known = field.init || (owner.symbol && !specs.initial);
    c.poisoned = starts_known ? 0 : 1;
    if (starts_known) c.before = workspace_.slot(buffer).before->address() + field.offset;
    // A member with `init` alone is an input, if the manifest says what becomes of other members.
    const bool others_are_judged = owner.access == Access::in || std::ranges::any_of(owner.fields, has_expectation);
    c.read_only = starts_known && !output.verified && others_are_judged ? 1 : 0;
    if (specs.where) c.where = producer_.get(*specs.where)->address();
    if (specs.fields[index].total) output.reference = specs.fields[index].total->formulas.data();
    if (!field.expect || specs.fields[index].total) return;
    use_reference(output, *specs.expected);
    if (std::holds_alternative<Recipe::Reference>(field.expect->form) && !starts_known) require_written(output.column);
}

void Verifier::use_reference(OutputField& output, const ArraySpec& spec) {
    const std::int64_t offset = plan_.buffers[output.buffer].fields[output.field].offset;
    const std::shared_ptr<DeviceArray> expected = producer_.get(spec);
    const auto formula = std::ranges::find(spec.formulas, offset, &Formula::offset);
    verify::ColumnComparison& c = output.column.comparison;
    output.reference = &*formula;
    c.expected = hold(expected) + offset;
    c.bounds = expected->bounds_of(formula - spec.formulas.begin());
    c.rule = rule_of(output, c);
}

bool Verifier::use_deferred_bounds(OutputField& output) {
    if (!output.reference || !output.reference->deferred) return false;
    workspace_.changed_inputs();  // The reference must not read an input that the kernel has spoilt.
    const DataPlan& data_plan = producer_.data_plan();
    use_reference(output, data_plan.with_bounds(*data_plan.of(output.buffer).expected));
    return true;
}

verify::Rule Verifier::rule_of(const OutputField& output, const verify::ColumnComparison& comparison) {
    const Field& field = plan_.buffers[output.buffer].fields[output.field];
    if (!facts_of(field.type.scalar).is_float())
        return {.rtol = field.tolerance.rtol.value_or(0), .atol = field.tolerance.atol.value_or(0)};
    if (output.reference->deferred) return {.rtol = 2 * unit_of(field.type.scalar)};  // The last place.
    return rule_for(producer_.data_plan(), *output.reference, field.tolerance, utilities_.sample(comparison));
}

void Verifier::require_written(Column reference) {
    verify::ColumnComparison& c = reference.comparison;
    c.actual = std::exchange(c.expected, 0);
    const auto unwritten = static_cast<std::int64_t>(utilities_.compare(c).counts[verify::unwritten]);
    // In an integer, the poison is a value too: about as many as chance gives are no proof.
    const bool by_chance = c.format.bytes < 4 && (c.format.exponent_bits == 0 || c.format.bytes == 1);
    if (unwritten > 0 && !by_chance && (c.format.exponent_bits > 0 || unwritten > c.end >> 24))
        throw Error(Code::plugin,
                    fmt::format("the reference kernel left {} of `{}` unwritten; the kernel under test was not run",
                                counted(unwritten, "element"), reference.name),
                    reference.expect_location);
}

void Verifier::tally_outputs(Verdict& verdict) {
    for (OutputField& output : outputs_) {
        verify::ColumnComparison& c = output.column.comparison;
        if (const ArraySpec* check = producer_.data_plan().of(output.buffer).fields[output.field].check)
            c.check = hold(producer_.make(*check, workspace_.addresses()));
        compare(utilities_, output.column);
        if (output.column.tally.counts[verify::wrong] > 0 && use_deferred_bounds(output))
            compare(utilities_, output.column);
        if (plan_.buffers[output.buffer].fields[output.field].expect) add_once(verdict.checks, "expect");
        if (c.check != 0) add_once(verdict.checks, "check");
        if (c.poisoned != 0) add_once(verdict.checks, "unwritten-output");
    }
}

bool Verifier::poison_is_in_doubt() const {
    return std::ranges::any_of(outputs_, [&](const OutputField& output) {
        const verify::ColumnComparison& c = output.column.comparison;
        const bool is_nan = c.format.exponent_bits > 0 && c.format.bytes > 1;
        // Outside `where`, a write of the very poison is likely enough only in a narrow type.
        return c.poisoned != 0 && !is_nan &&
               (output.column.tally.counts[verify::unwritten] > 0 || (c.where != 0 && c.format.bytes < 4));
    });
}

Column Verifier::total_column(const OutputField& output) {
    const Field& field = plan_.buffers[output.buffer].fields[output.field];
    const std::shared_ptr<DeviceArray> expected =
        producer_.get(*producer_.data_plan().of(output.buffer).fields[output.field].total);
    const ColumnSum total = total_of(utilities_.device(), output.column);
    const ScalarFacts& facts = facts_of(field.type.scalar);
    Column column = output.column;
    column.is_total = true;
    column.shape = {1};
    column.scalar = facts.is_float() ? Scalar::f64 : Scalar::i64;
    verify::ColumnComparison& c = column.comparison;
    c = {.actual = hold(producer_.make_blank(8)),
         .expected = expected->address(),
         .bounds = expected->bounds_of(0),
         .stride = 8,
         .end = 1,
         .lanes = 1,
         .format = format_of(column.scalar)};
    utilities_.device().write(c.actual, total.bytes);
    c.rule = rule_of(output, c);
    // Each partial result was rounded to the buffer's type, unless the sum is exact and the type wide.
    frame::Bound bound = frame::partial_bound;
    if (c.bounds != 0) utilities_.device().read(std::as_writable_bytes(std::span(&bound, 1)), c.bounds);
    if (!field.tolerance.atol && (bound != 0 || facts.bytes < 4)) c.rule.atol += 4 * c.rule.spacing * total.norm;
    compare(utilities_, column);
    return column;
}

std::string Verifier::why_unverified(const OutputField& output, const Column& judged) const {
    if (!output.verified) return {};
    if (output.column.comparison.end == 0) return "it has no elements";
    if (output.column.tally.selected_any == 0) return "its `where` selects no element";
    if (!is_clean(judged.tally)) return {};

    const bool has_expect = judged.comparison.expected != 0;
    if (judged.tally.saw_number == 0) {
        if (judged.is_total) return "its sum and the right sum are both NaN";
        return has_expect ? "all its values and all the right values are NaN" : "all its values are NaN";
    }
    // The sum of wrong terms overflows as that of the right ones does. A fill with infinity reads no data.
    if (has_expect && judged.tally.saw_finite == 0 && !producer_.data_plan().reads_of(*output.reference).empty())
        return judged.is_total ? "its sum and the right sum are both infinite"
                               : "none of its values, and none of the right values, is finite";
    if (has_expect) return {};
    const ArraySpec& check = *producer_.data_plan().of(output.buffer).fields[output.field].check;
    const bool reads_output = producer_.data_plan().reads_of(check.formulas[0]).contains({output.buffer, false});
    return reads_output ? "" : "its `check` does not read it";
}

void Verifier::judge_inputs(Verdict& verdict) {
    for (const std::size_t buffer : workspace_.changed_inputs()) {
        const std::shared_ptr<DeviceArray> original = producer_.make(*producer_.data_plan().of(buffer).initial);
        const std::size_t known = verdict.findings.size();
        for (const Field& field : plan_.buffers[buffer].fields) {
            Column column = column_of(buffer, field);
            column.comparison.before = original->address() + field.offset;
            column.comparison.read_only = 1;
            compare(utilities_, column);
            append(verdict.findings, findings_for(utilities_, column));
        }
        const Buffer& input = plan_.buffers[buffer];
        if (verdict.findings.size() == known)
            verdict.findings.push_back({.code = Code::input_modified,
                                        .message = fmt::format("`{}` changed, but it is an input", input.name),
                                        .location = input.location,
                                        .argument = input.name});
    }
    for (std::size_t buffer = 0; buffer < plan_.buffers.size(); ++buffer)
        if (workspace_.slot(buffer).is_input()) add_once(verdict.checks, "input-modified");
}

std::vector<Finding> Verifier::findings_with_precision(const OutputField& output, const Column& column) {
    std::vector<Finding> findings = findings_for(utilities_, column);
    const auto refused = output.reference ? output.reference->shape.precision.refused : std::nullopt;
    if (!refused || !looks_like_rounding(column.comparison, column.tally)) return findings;
    for (Finding& finding : findings)
        if (finding.code == Code::mismatch)
            finding.notes.push_back(
                {fmt::format("the kernel works in {}, which is less precise than this data", facts_of(*refused).name)});
    return findings;
}

std::optional<std::string> Verifier::precision_remark(const OutputField& output) const {
    const Tolerance& given = plan_.buffers[output.buffer].fields[output.field].tolerance;
    if (!output.reference || (given.rtol && given.atol)) return std::nullopt;
    const std::vector<std::string> allowances = allowances_of(output.reference->shape.precision);
    if (allowances.empty()) return std::nullopt;
    return fmt::format("The tolerance of `{}{}` allows for what the kernel's PTX has: {}.", output.column.name,
                       output.column.member, join(allowances, ", "));
}

Verdict Verifier::judge(const std::function<Outcome()>& run_again) {
    Verdict verdict;
    for (OutputField& output : outputs_) output.column.comparison.earlier = 0, output.column.comparison.poison = poison;
    tally_outputs(verdict);
    judge_inputs(verdict);
    if (verdict.findings.empty() && poison_is_in_doubt()) {
        std::vector<Address> earlier(plan_.buffers.size());
        for (OutputField& output : outputs_) {
            verify::ColumnComparison& c = output.column.comparison;
            const Buffer& buffer = plan_.buffers[output.buffer];
            if (c.poisoned == 0) continue;
            if (earlier[output.buffer] == 0)
                utilities_.device().copy(earlier[output.buffer] = hold(producer_.make_blank(buffer.bytes())),
                                         workspace_.addresses()[output.buffer], buffer.bytes());
            c.earlier = earlier[output.buffer] + buffer.fields[output.field].offset;
            c.earlier_poison = poison;
            c.poison = other_poison;
        }
        workspace_.reset(other_poison);
        Outcome again = run_again();
        if (!again.finished) return {std::move(again.findings)};
        tally_outputs(verdict);
        judge_inputs(verdict);
    }

    std::vector<Finding> of_outputs;
    for (const OutputField& output : outputs_) {
        append(of_outputs, findings_with_precision(output, output.column));
        if (output.column.comparison.read_only != 0) continue;
        const bool by_total = producer_.data_plan().of(output.buffer).fields[output.field].total &&
                              output.column.tally.counts[verify::unwritten] == 0;
        const Column judged = by_total ? total_column(output) : output.column;
        if (by_total) append(of_outputs, findings_with_precision(output, judged));
        if (const auto remark = precision_remark(output)) verdict.remarks.push_back(*remark);
        if (is_near_miss(judged, plan_.buffers[output.buffer].fields[output.field].tolerance))
            verdict.near_misses.push_back(judged.expect_location);
        const Tolerance widest = widest_tolerance(judged.comparison, judged.tally);
        const std::string reason = why_unverified(output, judged);
        verdict.outputs.push_back({judged.name + judged.member, output.column.comparison.end,
                                   output.verified && reason.empty(), *widest.rtol, *widest.atol,
                                   std::bit_cast<double>(judged.tally.largest_error),
                                   std::bit_cast<double>(judged.tally.largest_relative_error), reason});
    }
    if (utilities_.device().has_guards()) {
        append(verdict.findings, workspace_.stray_writes());
        if (utilities_.device().has_guard_pages())
            verdict.checks.emplace_back("guards");
        else
            verdict.remarks.emplace_back(
                "This driver cannot leave unmapped pages around a buffer, so the guards saw only writes close to one.");
    }
    append(verdict.findings, std::move(of_outputs));
    return verdict;
}

}  // namespace runner
