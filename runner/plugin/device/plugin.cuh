// What plugins see. The runner includes it before every plugin, for the device and for the host.
#pragma once

#include "runner/patterns.hpp"
#include "runner/reduce.cuh"
#include "runner/tensor.cuh"
#ifdef RUNNER_SUMS
#include "runner/terms.cuh"
#endif

/// Marks a plugin whose results involve no rounding, such as a sort. They are then compared exactly by default.
#define RUNNER_EXACT

namespace runner {

/// What to add values up in: long long for whole numbers, else double.
template <class T>
struct Widen {
    using type = long long;
};
template <>
struct Widen<float> {
    using type = double;
};
template <>
struct Widen<double> {
    using type = double;
};
template <>
struct Widen<unsigned long long> {
    using type = unsigned long long;
};
#ifdef RUNNER_SUMS
template <>
struct Widen<Bounded> {
    using type = double;
};
#endif
template <class T>
using Wide = typename Widen<Value<T>>::type;

/// The result of a whole-buffer plugin. It starts as zeros.
template <class T>
struct Output : Extents {
    T* data;
    frame::Bound* bounds;  ///< Null unless it is a reference whose rounding is followed.

    template <class I>
    RUNNER_INLINE T& operator[](I index) const {
        return data[holds(Index(index), size) ? Index(index) : 0];
    }
    template <class... Coordinates>
    RUNNER_INLINE T& operator()(Coordinates... coordinates) const {
        const Index index = flatten(coordinates...);
        return data[index < 0 ? 0 : index];
    }
    RUNNER_INLINE operator T*() const { return data; }

#ifdef RUNNER_SUMS
    /// Says how far a right kernel may be from an element, once that is stored.
    RUNNER_INLINE void set_bound(Index index, Bounded right) const {
#ifdef RUNNER_BOUNDS
        if (holds(index, size)) bounds[index] = bound_for(right, Value<T>(data[index]), false);
#endif
    }
#endif
};

/// `for (runner::Index k : runner::each(n))` shares 0 to n - 1 among the threads of a whole-buffer plugin.
struct Each {
    Index at, step, limit;

    RUNNER_INLINE Each begin() const { return *this; }
    RUNNER_INLINE Each end() const { return *this; }
    RUNNER_INLINE bool operator!=(const Each&) const { return at < limit; }
    RUNNER_INLINE void operator++() { at += step; }
    RUNNER_INLINE Index operator*() const { return at; }
};

RUNNER_INLINE Each each(Index count) {
    return {Index(blockIdx.x) * blockDim.x + threadIdx.x, Index(gridDim.x) * blockDim.x, count};
}

/// Evenly spaced elements of a buffer: line[k] is the flat index of the k-th.
struct Line {
    Index first, step, count;

    RUNNER_INLINE Index operator[](Index k) const { return first + k * step; }
};

/// The element being computed.
struct Element : Extents {
    Index index;
    Index coord[max_rank];
    int mantissa_bits;  ///< Of the buffer's type; 52 for integers.
    unsigned long long stream;
    Scratchpad* pad;
    bool sees_only_lines;  ///< The call can tell elements apart only through line_of.

    /// The coordinate along an axis; -1 is the last.
    RUNNER_INLINE Index coordinate(int axis) const { return coord[axis < 0 ? axis + rank : axis]; }

    /// 64 random bits that depend only on the seed, the buffer, the call, the element and `draw`.
    RUNNER_INLINE unsigned long long random(int draw = 0) const {
        return scramble(stream + 0xd1b54a32d192ed03ull * draw + 0x9e3779b97f4a7c15ull * index);
    }

    /// In [0, 1).
    RUNNER_INLINE double random_unit(int draw = 0) const { return double(Index(random(draw) >> 11)) * 0x1p-53; }

    /// Joins term(0) to term(count - 1) in any order, starting from a value that may be joined many times over. Many
    /// threads may share the loop.
    template <class T, class Term, class Join>
    RUNNER_INLINE T reduce(Index count, T start, Term term, Join join) const {
        const bool is_common = sees_only_lines && !pad->line_is_private && count > longest_private_line;
        return reduce_once(*pad, is_common, 0, count, start, term, join);
    }

#ifdef RUNNER_SUMS
    /// Adds term(0) to term(count - 1) in double or long long. A term may be Bounded. If the plugin returns this, its
    /// tolerance follows the terms. `roughness` scales that.
    template <class Term>
    RUNNER_INLINE auto sum(Index count, Term term, double roughness = 1) const {
        using Addend = decltype(+term(Index(0)));
        using Accumulator = Wide<Addend>;
#ifdef RUNNER_UNCHECKED  // A baseline adds up in the terms' own type, as a user's loop would.
        if constexpr (!is_bounded<Addend>)
            return reduce(count, Addend(0), term, [](auto a, auto b) { return a + b; });
        else
#endif
            if constexpr (Accumulator(0.5) == 0 && !precision::sums_integers_as_floats) {
            pad->is_partial = true;  // The kernel may add them as floats.
            return reduce(count, Accumulator(0), term, [](Accumulator a, Accumulator b) { return a + b; });
        } else {
            const auto one_term = [&](Index k) { return Terms::of(addend(term(k)), k < count / 2); };
            const Terms terms = reduce(count, Terms{}, one_term, [](const Terms& a, const Terms& b) { return a + b; });
            // A plain number is taken for the product of two.
            const double fresh = is_bounded<Addend> ? 0 : 2 * precision::operation + precision::cast;
            const SumBound bound = bound_of(terms, count, fresh + 2 * precision::operand, roughness);
            with_bound(bound.sum);
            pad->hidden_terms = bound.hidden_terms;
            return bound.sum.value;
        }
    }

    /// Returns the value. If the plugin returns that, a kernel's may be off by the error.
    RUNNER_INLINE double with_bound(Bounded result) const {
        with_noise(result.value, result.error / precision::operation);
        pad->as_term = result.as_term;
        return result.value;
    }
#endif

    /// Returns `value`. If the plugin returns that, a kernel's may be off by `noise` roundings of a number near 1.
    RUNNER_INLINE double with_noise(double value, double noise) const {
        pad->sum = value;
        pad->noise = noise;
        pad->as_term = pad->hidden_terms = 0;
        return value;
    }

    /// The line along an axis of `buffer` (-1 is the last) that belongs to this element. The result has either one
    /// element for each line, or the buffer's own size; then it is the line through this element.
    RUNNER_INLINE Line line_of(const Extents& buffer, int axis) const {
        if (axis < 0) axis += buffer.rank;
        Index step = 1, count = 1, lines = 1;
#pragma unroll
        for (int k = 0; k < max_rank; ++k) {  // A constant bound keeps the shape in registers.
            if (k >= buffer.rank) continue;
            if (k > axis) step *= buffer.shape[k];
            count *= k == axis ? buffer.shape[k] : 1;
            lines *= k == axis ? 1 : buffer.shape[k];
        }
        if (!require(axis >= 0 && axis < buffer.rank, "the buffer has no such axis") ||
            !require(size == lines || size == buffer.size,
                     "the result needs one element for each line along that axis"))
            return {0, 1, 0};
        const Index outer = index / (size == lines ? step : step * count);
        const Line line{outer * step * count + index % step, step, count};
        if (sees_only_lines && !pad->in_term) pad->history = hash_with(pad->history, line.first);
        if (size == lines && size > 1) pad->line_is_private = true;
        return line;
    }

    /// The element as the `call`-th plugin call of an expression gets it, with a random stream of its own.
    RUNNER_INLINE Element for_call(int call, bool has_fixed_arguments = false, bool sees_only_lines = false) const {
        Element copy = *this;
        copy.stream += 0xa0761d6478bd642full * call;
        copy.sees_only_lines = sees_only_lines;
        pad->history = hash_with(scramble(call), has_fixed_arguments ? 0 : ++pad->varying_calls);
        pad->line_is_private = false;
        pad->noise = -1;
        return copy;
    }
};

/// Whether a line runs from one end of a buffer, or of one of its axes, to the other.
RUNNER_INLINE bool is_whole_line(const Extents& buffer, Line line) {
    bool is_whole = line.count == buffer.size;
    // A constant bound keeps the shape in registers. The axes that it lacks have the length 0.
#pragma unroll
    for (int axis = 0; axis < max_rank; ++axis) is_whole |= line.count == buffer.shape[axis];
    return is_whole;
}

/// Joins term_at(k) for each place k on a line, once for all the elements that ask for this line with the same
/// `telltale()`.
template <class T, class Result, class Telltale, class Term, class Join>
RUNNER_INLINE Result reduce_places(const Tensor<T>& buffer, Line line, Telltale telltale, Result start, Term term_at,
                                   Join join) {
    if (!buffer.pad) return join_terms(0, 1, line.count, start, term_at, join);

    static char call_site;  // Each lambda has a type of its own, and so gets a variable of its own.
    const bool is_common = line.count > longest_private_line && is_whole_line(buffer, line);
    const double sign_of_terms = is_common ? telltale() : 0;
    Word identity;
    memcpy(&identity, &sign_of_terms, sizeof identity);
    identity = hash_with(identity + line.step, reinterpret_cast<Word>(&call_site));
    identity = hash_with(identity + line.count, reinterpret_cast<Word>(buffer.data + line.first));
    return reduce_once(*buffer.pad, is_common, identity, line.count, start, term_at, join);
}

/// Joins term(x) for each x on a line. It is computed once for all the elements that ask for this line, so the result
/// must be the same for them. `start` may be joined many times over.
template <class T, class Term, class Join>
RUNNER_INLINE double reduce_line(const Tensor<T>& buffer, Line line, double start, Term term, Join join) {
    const auto term_at = [&](Index k) -> double { return term(Value<T>(buffer.data[line[k]])); };
    // The first term tells apart most elements that share a line but pass different terms.
    return reduce_places(
        buffer, line, [&] { return term_at(0); }, start, term_at, join);
}

/// The sum of term(x) for each x on a line, computed once as reduce_line is.
template <class T, class Term>
RUNNER_INLINE double sum_line(const Tensor<T>& buffer, Line line, Term term) {
    return reduce_line(buffer, line, 0.0, term, [](double a, double b) { return a + b; });
}

#ifdef RUNNER_SUMS
/// As sum_line, for a term that takes and returns Bounded numbers.
template <class T, class Term>
RUNNER_INLINE SumBound bounded_sum_line(const Tensor<T>& buffer, Line line, Term term) {
    const auto term_at = [&](Index k) {
        return Terms::of(term(Bounded(bounded_element(buffer, line[k]))), k < line.count / 2);
    };
    const Terms terms = reduce_places(
        buffer, line, [&] { return term_at(0).total; }, Terms{}, term_at,
        [](const Terms& a, const Terms& b) { return a + b; });
    return bound_of(terms, line.count, 0);
}

/// For a sum that a whole line of results is divided by: the terms of this size that their bounds could hide.
RUNNER_INLINE double terms_hidden_in_divisor(Bounded divisor, double term) {
    const double later_roundings = 4 * (precision::coarse + precision::fine) + 2 * precision::output;
    return terms_hidden_by(divisor.error + later_roundings * divisor.size(), term);
}

/// Says how many terms the sum over a line could lose unseen.
RUNNER_INLINE void note_hidden_terms(const Element& at, Line line, double hidden_terms) {
    at.pad->most_hidden_terms = ::fmax(at.pad->most_hidden_terms, for_few_sums(hidden_terms, at.size / line.count));
}

/// An element that is known to exist, as a term for Element::sum.
template <class T>
RUNNER_INLINE auto term_of(const Tensor<T>& buffer, Index index) {
#ifdef RUNNER_BOUNDS
    return bounded_element(buffer, index);
#else
    return Value<T>(buffer.data[index]);
#endif
}

/// The product of two elements that are known to exist, as a term for Element::sum.
template <class A, class B>
RUNNER_INLINE auto product_of(const Tensor<A>& a, Index in_a, const Tensor<B>& b, Index in_b) {
    const auto product = Wide<A>(Value<A>(a.data[in_a])) * Wide<B>(Value<B>(b.data[in_b]));
    if constexpr (precision::has_rounded_factors && decltype(+product)(0.5) != 0) {
        const Bounded x = Bounded(bounded_element(a, in_a)).in_unit(precision::coarse);
        const Bounded y = Bounded(bounded_element(b, in_b)).in_unit(precision::coarse);
        return Bounded(product, x.error * y.size() + y.error * x.size() + precision::operation * ::fabs(product));
    } else {
        return product;
    }
}
#endif

#ifdef RUNNER_BOUNDS
enum class Source { built_in, user };

/// What a plugin call has just returned, with the bound that it gave.
template <class T>
RUNNER_INLINE auto plugin_result(const Element& at, Source source, T value) {
    Scratchpad& pad = *at.pad;
    auto result = bounded(value);
#ifdef RUNNER_SUMS
    if constexpr (is_bounded<decltype(result)>) {
        if (pad.noise >= 0 && value == T(pad.sum)) {
            result = {value, pad.noise * precision::operation, pad.as_term};
            // The steps that lead to a user's terms are out of sight.
            if (source == Source::user && pad.noise > 0)
                result.error += (128 * precision::fine + 2 * precision::cast) * result.size();
            pad.most_hidden_terms = ::fmax(pad.most_hidden_terms, pad.hidden_terms);
            return result;
        }
    }
#endif
    if (source == Source::user) pad.is_partial = true;
    return result;
}
#endif

/// The result of `call()`, which must be the same for every element. One thread computes it for them all.
template <class Function>
RUNNER_INLINE auto call_once(const Element& at, int number, Function call) {
    struct Answer {
        decltype(call()) value;
        bool is_known;
    };
    const auto term = [&](Index) { return Answer{call(), true}; };
    const auto known_one = [](const Answer& a, const Answer& b) { return a.is_known ? a : b; };
    return reduce_once(*at.for_call(number, true).pad, true, 0, 1, Answer{}, term, known_one).value;
}

}  // namespace runner
