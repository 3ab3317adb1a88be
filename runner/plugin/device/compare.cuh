// Judges a column of a buffer where it lies.
#pragma once

#include "plugin/device/verify.cuh"

using namespace runner::frame;

/// Both halves of a poison are the same, so only odd addresses see it shifted.
__device__ __forceinline__ Word poison_at(Word address, unsigned poison, int bytes) {
    return (poison * 0x100000001ull >> (address & 1) * 8) & (~0ull >> (64 - 8 * bytes));
}

struct Errors {
    double largest, largest_relative, worst, largest_loss, noise_floor, largest_passing;
    bool beyond_rounding;
};

/// Whole numbers that the type holds with room to spare are not rounded.
__device__ __forceinline__ bool are_exact_whole_numbers(const Rule& rule, double got, double right) {
    return got == floor(got) && right == floor(right) && fabs(right) * rule.spacing < 0.25;
}

/// What the launch was to add to an element. It is 0 if the buffer had no contents.
__device__ __forceinline__ double update_of(const ColumnComparison& c, Index offset, double right) {
    return c.before ? right - value_of(load(c.before + offset, c.format.bytes), c.format) : 0;
}

/// Whether half of the right value or of its update is missing, or the value is another whole number.
__device__ __forceinline__ bool is_lost(const ColumnComparison& c, Index offset, double got, double right) {
    const double error = fabs(got - right);
    if (error <= 2 * c.rule.spacing * fabs(right) || fmax(error, fabs(right)) <= c.rule.residue) return false;
    const double update = update_of(c, offset, right);
    if (update != 0 && 2 * error >= fabs(update)) return true;
    return (fabs(right) > c.rule.residue && 2 * error >= fabs(right)) || are_exact_whole_numbers(c.rule, got, right);
}

/// Whether a wrong value could be the right one, rounded along the way.
__device__ __forceinline__ bool could_be_rounding(const ColumnComparison& c, Index index, Index offset, Word actual,
                                                  double got, double right) {
    const double size = fabs(right);
    if (fabs(got - right) > c.rule.rounding_share * fmax(size, c.rule.typical_value)) return false;
    if (are_exact_whole_numbers(c.rule, got, right)) return false;
    if (c.format.bytes < 4) return true;
    // A neighbour's right value, to the last bit, is a slipped index.
    if (index > 0 && actual == load(c.expected + offset - c.stride, c.format.bytes)) return false;
    return index + 1 == c.end || actual != load(c.expected + offset + c.stride, c.format.bytes);
}

/// The error if it is too large, else 0.
__device__ __forceinline__ double excess(const ColumnComparison& c, Index index, Index offset, Word actual,
                                         Word expected, Bound bound, Errors& seen) {
    const Rule& rule = c.rule;
    const double got = value_of(actual, c.format), right = value_of(expected, c.format), size = fabs(right);
    if (c.format.exponent_bits != 0 && (got == right || (got != got && right != right))) return 0;
    double error = fabs(got - right);
    if (c.format.exponent_bits == 0) {  // Doubles cannot tell large neighbours apart.
        const Index a = widen(actual, c.format), b = widen(expected, c.format);
        error = (c.format.is_signed ? a > b : actual > expected) ? Word(a) - Word(b) : Word(b) - Word(a);
    }
    const double infinity = __hiloint2double(0x7ff00000, 0);
    if (!(error < infinity)) return seen.largest = seen.largest_relative = infinity;
    seen.largest = fmax(seen.largest, error);
    if (error > seen.largest_relative * size) seen.largest_relative = error / size;

    const double given = rule.atol + rule.rtol * size;
    double allowed = given + error_in(bound);
    if (error > allowed && (rule.always_estimates || bound & partial_bound)) {
        const bool is_update = rule.estimates_update && c.before;
        const double scale = is_update ? fmin(size, fabs(update_of(c, offset, right)) + 0.25 * size) : size;
        allowed = given + fmax(rule.estimated_floor, rule.estimated_share * scale);
        if (error <= allowed && !is_lost(c, offset, got, right)) {
            // The errors of large values say nothing of what cancellation does to small ones.
            if (error > rule.estimated_share * size || c.before) seen.noise_floor = fmax(seen.noise_floor, error);
        } else if (error <= allowed) {
            seen.largest_loss = fmax(seen.largest_loss, error);
            if (rule.lost_is_wrong) allowed = 0;
        }
    }
    if (error <= allowed) {
        seen.largest_passing = fmax(seen.largest_passing, error);
        return 0;
    }
    seen.beyond_rounding = seen.beyond_rounding || !could_be_rounding(c, index, offset, actual, got, right);
    return error;
}

extern "C" __global__ void __launch_bounds__(256) compare(const ColumnComparison c, Tally* tally) {
    unsigned failed_checks = 0, wrongs = 0, toucheds = 0, unwrittens = 0, unchanged = 0;
    Errors seen{};
    bool selected_any = false, saw_number = false, saw_finite = false, saw_partial_bound = false;
    int largest_bound = 0;
    const int bytes = c.format.bytes;
#pragma unroll 1
    for (Index index = c.begin + first_index(); index < c.end; index += grid_threads()) {
        const bool wanted = !c.read_only && (!c.where || at<bool>(c.where)[index]);
        int mark = wanted && c.check && !at<bool>(c.check)[index] ? fails_check : fine;
        const Bound bound = wanted && c.bounds ? at<Bound>(c.bounds)[index] : partial_bound;
        largest_bound = max(largest_bound, bound & ~partial_bound);
        saw_partial_bound = saw_partial_bound || (wanted && bound & partial_bound);
        bool changed = !c.before;
        selected_any = selected_any || wanted;
#pragma unroll 1
        for (int lane = 0; lane < c.lanes; ++lane) {
            const Index offset = index * c.stride + lane * bytes;
            const Word address = c.actual + index * c.actual_stride + lane * bytes;
            Word actual = load(address, bytes);
            bool holds_poison = c.poisoned && actual == poison_at(address, c.poison, bytes);
            if (c.earlier) {
                const Word earlier = load(c.earlier + offset, bytes);
                if (earlier != poison_at(address, c.earlier_poison, bytes)) actual = earlier, holds_poison = false;
            }
            if (wanted && !saw_finite) {
                const double value = value_of(actual, c.format);
                saw_number = saw_number || !isnan(value);
                saw_finite = isfinite(value);
            }
            if (!wanted) {
                if (c.poisoned ? !holds_poison : actual != load(c.before + offset, bytes)) mark = touched;
            } else if (holds_poison) {
                mark = unwritten;
            } else if (c.expected) {
                const Word expected = load(c.expected + offset, bytes);
                if (actual == expected) continue;
                const double error = excess(c, index, offset, actual, expected, bound, seen);
                if (error == 0) continue;
                mark = max(mark, int(wrong));
                seen.worst = fmax(seen.worst, error);
                changed = changed || actual != load(c.before + offset, bytes);
                if (Word(__double_as_longlong(error)) == c.worst_error) raise(&tally->worst_index_complement, ~index);
            }
        }
        if (c.marks) at<unsigned char>(c.marks)[index - c.begin] = mark;
        if (mark == fine) continue;
        failed_checks += mark == fails_check, wrongs += mark == wrong;
        toucheds += mark == touched, unwrittens += mark == unwritten;
        unchanged += mark == wrong && !changed;
    }
    if (__any_sync(~0u, failed_checks | wrongs | toucheds | unwrittens)) {
        add(&tally->counts[fails_check], failed_checks);
        add(&tally->counts[wrong], wrongs);
        add(&tally->counts[touched], toucheds);
        add(&tally->counts[unwritten], unwrittens);
        add(&tally->unchanged, unchanged);
    }
    // One lane speaks for its warp, and only until another has.
    selected_any = __any_sync(~0u, selected_any);
    saw_number = __any_sync(~0u, saw_number);
    saw_finite = __any_sync(~0u, saw_finite);
    if (threadIdx.x % 32 == 0 && selected_any && tally->saw_finite == 0) {
        tally->selected_any = 1;
        if (saw_number) tally->saw_number = 1;
        if (saw_finite) tally->saw_finite = 1;
    }
    saw_partial_bound = __any_sync(~0u, saw_partial_bound);
    if (threadIdx.x % 32 == 0 && saw_partial_bound && tally->saw_partial_bound == 0) tally->saw_partial_bound = 1;
    if (largest_bound > tally->largest_bound) raise(&tally->largest_bound, largest_bound);
    if (seen.largest == 0) return;
    if (seen.beyond_rounding) tally->beyond_rounding = 1;
    raise(&tally->largest_passing_error, __double_as_longlong(seen.largest_passing));
    raise(&tally->largest_error, __double_as_longlong(seen.largest));
    raise(&tally->largest_relative_error, __double_as_longlong(seen.largest_relative));
    raise(&tally->worst_error, __double_as_longlong(seen.worst));
    raise(&tally->largest_loss, __double_as_longlong(seen.largest_loss));
    raise(&tally->noise_floor, __double_as_longlong(seen.noise_floor));
}
