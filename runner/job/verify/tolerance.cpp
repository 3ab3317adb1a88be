#include "job/verify/tolerance.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace runner {
namespace {

/// Among the magnitudes that are finite and not zero. A few huge values cannot move it.
double quantile_of(const std::vector<double>& samples, double fraction) {
    std::vector<double> sizes;
    for (const double sample : samples)
        if (std::isfinite(sample) && sample != 0) sizes.push_back(std::abs(sample));
    if (sizes.empty()) return 0;
    const auto place = sizes.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(sizes.size() - 1));
    std::nth_element(sizes.begin(), place, sizes.end());
    return *place;
}

/// What a reference and its parts show of the roundings on the way to its values.
struct ShownRoundings {
    bool are_all = true;  ///< It has no file, loop or plugin that keeps some out of sight.
    bool has_sums = false, has_cancelling_identity = false;
    int operations = 0, functions = 0;

    void add(const Formula& formula) {
        const Translation& translation = formula.translation;
        const bool only_moves = translation.is_call && translation.plugins[0].is_exact;
        const bool is_floating = facts_of(formula.shape.type.scalar).is_float();
        if (is_floating && !only_moves && (!translation.is_bounded || translation.is_partial)) are_all = false;
        has_sums |= translation.has_sums;
        has_cancelling_identity |= translation.has_cancelling_identity;
        operations += translation.operations;
        functions += translation.functions;
    }
};

bool has_users_plugin(const Formula& formula) {
    return !std::ranges::all_of(formula.translation.plugins, &Plugin::built_in);
}

ShownRoundings roundings_shown_by(const DataPlan& data_plan, const Formula& reference) {
    ShownRoundings shown;
    shown.add(reference);
    for (const ArraySpec* part : data_plan.parts_of(reference)) {
        shown.add(part->formulas[0]);
        if (has_users_plugin(part->formulas[0]) || !part->formulas[0].has_bounds()) shown.are_all = false;
    }
    if (std::ranges::any_of(data_plan.reads_of(reference), &BufferRead::expected)) shown.are_all = false;
    return shown;
}

/// Whether the kernel gets to the values by other steps than the reference, as it does when that is a closed form.
bool takes_another_way(const ptx::Arithmetic& kernel, const ShownRoundings& shown) {
    constexpr int spare_roundings = 2;  // Such as a reciprocal and a conversion.
    if (shown.has_sums) return shown.has_cancelling_identity || kernel.approximates_tanh;
    return kernel.roundings > shown.operations + shown.functions + spare_roundings;
}

/// Whether the kernel's further roundings are no more than the library's maths functions have. It may still use an
/// identity between those, but that cancels numbers near 1.
bool is_explained_by_functions(const ptx::Arithmetic& kernel, const ShownRoundings& shown) {
    constexpr int roundings_in_function = 32;
    return !shown.has_cancelling_identity &&
           kernel.roundings <= shown.operations + roundings_in_function * shown.functions;
}

/// The relative error to expect from the kernel's chain of roundings. `is_blind`: the reference tells nothing of them.
double estimated_share(const Precision& precision, bool is_blind) {
    constexpr int most_roundings = 168;  // A longer chain errs as a random walk.
    const ptx::Arithmetic& kernel = precision.arithmetic;
    if (kernel.roundings == 0) return 0;
    // A difference or an exponential may magnify the errors before it.
    const bool may_magnify = is_blind && (kernel.adds || kernel.approximates_exponential);
    const int roundings = may_magnify ? most_roundings : std::min(8 + 4 * kernel.roundings, most_roundings);
    double share = roundings * (precision.working == Scalar::f64 ? 0x1p-50 : 0x1p-24) + fast_function_error(precision);
    if (!is_blind && kernel.roundings < ptx::endless_chain) return share;  // The bound has the narrow types.

    if (precision.accumulator != precision.working) share += 16 * unit_of(precision.accumulator);
    if (precision.operation != precision.working) share += 4 * unit_of(precision.operation);
    if (precision.cast) share += 2 * unit_of(*precision.cast);
    if (kernel.multiplies_tf32) share += 8 * unit_of(Scalar::f16);
    return share;
}

}  // namespace

verify::Rule rule_for(const DataPlan& data_plan, const Formula& reference, const Tolerance& given,
                      const std::vector<double>& samples) {
    const Precision& precision = reference.shape.precision;
    const double spacing = std::ldexp(1, -facts_of(precision.output).mantissa_bits);
    const double median = quantile_of(samples, 0.5);
    // A kernel may work in the next lower precision: float for double, and TF32, half or bfloat16 for float.
    const double lower_precision = precision.output == Scalar::f64 ? 0x1p-16 : 0x1p-7;
    verify::Rule rule{.rtol = given.rtol.value_or(0),
                      .atol = given.atol.value_or(0),
                      .residue = 0x1p-44 * median,
                      .spacing = spacing,
                      .rounding_share = std::max(lower_precision, std::min(8 * spacing, 0.25)),
                      .typical_value = median};
    const bool is_given = given.rtol || given.atol;
    const ShownRoundings shown = roundings_shown_by(data_plan, reference);
    const Translation& translation = reference.translation;
    const bool only_moves = translation.is_call && translation.plugins[0].is_exact && shown.are_all &&
                            data_plan.parts_of(reference).empty();
    if ((given.rtol && given.atol) || (only_moves && !is_given)) return rule;

    const ptx::Arithmetic& kernel = precision.arithmetic;
    const bool is_blind = is_given || !shown.are_all || has_users_plugin(reference);
    const double share = estimated_share(precision, is_blind);
    rule.always_estimates = is_given || !shown.are_all || takes_another_way(kernel, shown) ? 1 : 0;
    rule.estimates_update = !is_blind && !shown.has_sums && is_explained_by_functions(kernel, shown) ? 1 : 0;
    rule.estimated_share = share + spacing;
    rule.estimated_floor =
        smallest_normal(precision.output) * (kernel.flushes_subnormals && spacing < 0x1p-10 ? 1 : spacing);
    if (kernel.adds || fast_function_error(precision) > 0) {
        // What cancels is taken to be a few times the size of the smaller results. Narrow data that was computed
        // elsewhere has errors of its own.
        const double narrow_data = is_blind && spacing >= 0x1p-10 ? std::min(4 * spacing, 0x1p-7) : 0;
        double cancelled = std::min(6 * share + narrow_data, 0x1p-4) * quantile_of(samples, 0.25);
        if (!is_blind && is_explained_by_functions(kernel, shown))
            cancelled = std::min(cancelled, 16 * unit_of(precision.working) + 8 * fast_function_error(precision));
        rule.estimated_floor += cancelled;
    }
    return rule;
}

Tolerance widest_tolerance(const verify::ColumnComparison& comparison, const verify::Tally& tally) {
    const verify::Rule& rule = comparison.rule;
    const double bound = frame::error_in(static_cast<frame::Bound>(tally.largest_bound));
    if (rule.always_estimates == 0 && tally.saw_partial_bound == 0) return {rule.rtol, rule.atol + bound};
    return {rule.rtol + rule.estimated_share, rule.atol + std::max(bound, rule.estimated_floor)};
}

bool loses_small_values(const verify::Tally& tally) {
    // Cancellation disturbs all small values alike, so the errors that wipe some out show in their neighbours too.
    return std::bit_cast<double>(tally.largest_loss) > 16 * std::bit_cast<double>(tally.noise_floor);
}

bool looks_like_rounding(const verify::ColumnComparison& comparison, const verify::Tally& tally) {
    if (tally.beyond_rounding != 0 || tally.unchanged > 0 || comparison.rule.lost_is_wrong != 0) return false;
    if (!std::isfinite(std::bit_cast<double>(tally.largest_error))) return false;
    // Rounding touches elements alike. A few that are far worse than all the others have another cause.
    const bool is_widespread = 100 * static_cast<std::int64_t>(tally.counts[verify::wrong]) >= comparison.end;
    return is_widespread ||
           std::bit_cast<double>(tally.worst_error) <= 16 * std::bit_cast<double>(tally.largest_passing_error);
}

}  // namespace runner
