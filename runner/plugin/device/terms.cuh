// The rounding error of a sum whose terms a kernel may add in any order.
#pragma once

#include "runner/bounded.cuh"

namespace runner {

/// A plain number has no error as a term: whoever adds it up says how much to expect.
RUNNER_INLINE Bounded addend(Bounded term) { return term; }
template <class T>
RUNNER_INLINE Bounded addend(T term) {
    return {double(term), 0};
}

/// What must be known of some terms to bound the error of their sum.
struct Terms {
    double total = 0;
#ifdef RUNNER_BOUNDS
    double part = 0;     ///< The sum of some of the first terms. It shows partial sums that are far above the total.
    double squares = 0;  ///< Of the terms.
    double squared_errors = 0;
    double sample = NAN;             ///< One of the terms.
    unsigned ties = 0;               ///< About how many others equal it.
    bool has_long_fraction = false;  ///< Some term has one, so a total that is whole is not exact.
#endif
#ifdef RUNNER_EXACT_RUN
    double grid = DBL_MAX;  ///< The largest power of two of which all terms are multiples.
#endif

    /// One term. `is_early` if it counts for `part`.
    static RUNNER_INLINE Terms of(Bounded term, bool is_early) {
        Terms one{term.value};
#ifdef RUNNER_BOUNDS
        one.part = is_early ? term.value : -0.0;
        one.squares = term.value * term.value;
        one.squared_errors = term.error * term.error;
        one.sample = term.value;
        // The products of float data add up to a whole number too seldom to be worth the test.
        one.has_long_fraction = (term.error > 0 || precision::fine < 0x1p-24) && term.has_long_fraction();
#endif
#ifdef RUNNER_EXACT_RUN
        const long long bits = __double_as_longlong(term.size());
        const double without_last_bit = (bits << 12) == 0 ? 0 : __longlong_as_double(bits & (bits - 1));
        if (bits != 0) one.grid = term.size() - without_last_bit;
#endif
        return one;
    }

    RUNNER_INLINE Terms operator+(const Terms& more) const {
        Terms both{total + more.total};
#ifdef RUNNER_BOUNDS
        both.part = part + more.part;
        both.squares = squares + more.squares;
        both.squared_errors = squared_errors + more.squared_errors;
        both.sample = sample == sample ? sample : more.sample;
        both.ties = ties + more.ties + (sample == more.sample);
        both.has_long_fraction = has_long_fraction || more.has_long_fraction;
#endif
#ifdef RUNNER_EXACT_RUN
        both.grid = ::fmin(grid, more.grid);
#endif
        return both;
    }
};

struct SumBound {
    Bounded sum;
    /// The number of terms that the kernel could lose and stay within the bound.
    double hidden_terms = 0;
    /// The size of a term whose loss must show. In an exact run it is the grid, or 0 if the terms lie on none.
    /// Without terms it is infinite.
    double term = INFINITY;
    bool counts_ones = false;  ///< If the terms lie between 0 and 1: each is 0 or 1, and their sum is exact.
};

/// The bound for a sum of `count` terms. Each has the relative error `fresh`, beside the error that it carries.
RUNNER_INLINE SumBound bound_of(const Terms& terms, Index count, double fresh, double roughness = 1) {
#ifdef RUNNER_BOUNDS
    const double size = ::fabs(terms.total), norm = rough_root(terms.squares),
                 carried = rough_root(terms.squared_errors);
    if (!(norm > 0 && norm <= DBL_MAX)) return {Bounded::rounded(terms.total, carried)};
    const double reach = ::fabs(terms.part) + ::fabs(terms.total - terms.part);

    // Roundings add up as a random walk. But equal terms round alike, and so do those that differ by less than the last
    // digit of the sum. A kernel that adds so many one after the other that the limits matter is not accurate.
    const double n = count, random_steps = rough_root(n);
    const double chain = ::fmin(n, 65536.0), share = chain * rough_inverse(n);
    const double tied_steps = rough_root(chain * (1 + share * terms.ties / 8));
    const double inverse_spread = n * rough_inverse_root(::fmax(n * terms.squares - size * size, 0.0));
    const double drifting_steps = chain * ::fmin(0.15 * precision::accumulation * share * size * inverse_spread, 0.375);
    const double steps = ::fmax(::fmin(random_steps, 2048.0), ::fmin(::fmax(tied_steps, drifting_steps), 8192.0));
    const double as_term = ::fmin(2 * roughness * steps * precision::accumulation + n * precision::truncation, 0x1p-4);
    const double of_terms = (fresh + carried * rough_inverse(norm)) * (size + 2.5 * norm);
    SumBound bound{Bounded::rounded(terms.total, as_term * (reach + 1.5 * norm) + of_terms, as_term)};

    // Multiples of one power of two add up exactly while the partial sums have few enough digits. Terms of one sign
    // reach their sum, and others stray by a few times their norm.
    const double typical_term = norm * rough_inverse(random_steps);
    const double largest_partial = ::fmin(n * typical_term, reach + 6 * norm);
#ifdef RUNNER_EXACT_RUN
    const double grid = terms.grid;
    const bool is_on_grid = grid > 0x1p-16 * typical_term;
#else
    const double grid = 1;
    const bool is_on_grid = !terms.has_long_fraction && terms.squares >= 1 && terms.total == ::floor(terms.total) &&
                            terms.squares == ::floor(terms.squares);
#endif
    const bool has_short_terms = 4 * typical_term * (precision::operand + precision::cast) <= grid;
    const bool is_exact =
        precision::keeps_sums_exact && is_on_grid && has_short_terms && largest_partial * precision::exact_sum <= grid;
    if (is_exact) bound.sum = {terms.total, 0, as_term};
#ifdef RUNNER_WHOLE_RESULT
    // An integer gets no exact run, so its sum counts as exact unless a lost term would stand far out of the bound.
    if (16 * bound.sum.error > typical_term) bound.sum = {terms.total, 0};
    if (terms.has_long_fraction) bound.sum.value = Bounded::off_jump(terms.total);
#endif
    bound.counts_ones = terms.total == terms.squares && size * precision::exact_sum <= 1;
#ifdef RUNNER_EXACT_RUN
    bound.term = is_on_grid ? grid : 0;
    // A kernel that scales the terms rounds on any inputs. They must then be few enough for each to stand out.
    bound.hidden_terms =
        ::fmax(largest_partial * precision::exact_result, precision::keeps_sums_exact ? 0 : 4 * bound.sum.error) / grid;
    if (!is_on_grid) bound.hidden_terms = INFINITY;
#else
    bound.term = typical_term;
    if (!is_exact || size * precision::exact_result > 1)
        bound.hidden_terms = (bound.sum.error + precision::output * size) * rough_inverse(typical_term);
#endif
    return bound;
#else
    return {{terms.total, 0}};
#endif
}

/// The terms that a result's bound could hide, if losing one moves the result by `effect`.
RUNNER_INLINE double terms_hidden_by(double error, double effect) {
#ifdef RUNNER_EXACT_RUN
    error *= 1.5;  // The kernel's own error may work against the loss.
#endif
    return error * rough_inverse(effect);
}

/// A term that one sum hides by chance shows in another, so where there are few sums, small terms must show too.
RUNNER_INLINE double for_few_sums(double hidden_terms, Index sums) {
#ifndef RUNNER_EXACT_RUN
    if (sums < 64) hidden_terms *= 64 * rough_inverse(sums);
#endif
    return hidden_terms;
}

/// Keeps the most terms that any of a reference's `sums` could hide, for the verifier. In a first run, infinity says
/// that no inputs would do better. In an exact run it says that these are of no use, and 0 that they have no terms.
RUNNER_INLINE void report_hidden_terms(frame::Bound* bounds, double hidden_terms, Index sums) {
#ifdef RUNNER_BOUNDS
    hidden_terms = for_few_sums(hidden_terms, sums);
#ifdef RUNNER_EXACT_RUN
    if (!(hidden_terms > 0)) return;
#else
    if (!(hidden_terms > 1)) return;
#endif
    Word* most = reinterpret_cast<Word*>(bounds) - 1;
    const Word bits = __double_as_longlong(hidden_terms);
    if (bits > *static_cast<volatile Word*>(most)) atomicMax(most, bits);
#endif
}

}  // namespace runner
