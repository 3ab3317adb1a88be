// The maths functions of expressions, for Bounded numbers. Each is a template, so that only those in use are compiled.
#pragma once

#include "runner/bounded.cuh"
#include "runner/maths.cuh"
#ifdef RUNNER_WHOLE_RESULT
#include "runner/whole.cuh"
#endif

namespace runner::bounded_maths {

/// The argument of a function that the reference works out in F. That is float where the expression says so, as with
/// expf, which compiles much faster.
template <class F>
RUNNER_INLINE Bounded argument_in(Bounded a) {
    if (sizeof(F) == 4 && !a.is_float()) a.error += precision::fine * a.size();
    return a;
}

/// A function with the value y at x. `slope` is at least the size of its derivative. `own` is its error on a GPU, fast
/// forms included, after the tables in the CUDA programming guide. In float, the reference has some too.
#define RUNNER_SMOOTH(name, slope, own)                                                                         \
    template <class F = double, class A>                                                                        \
    RUNNER_INLINE Bounded name(A argument) {                                                                    \
        using namespace precision;                                                                              \
        const Bounded a = argument_in<F>(argument);                                                             \
        [[maybe_unused]] const double x = a.size(), value = ::name(F(a.value)), y = ::fabs(value);              \
        const double fine = (sizeof(F) == 4 ? 2 : 1) * precision::fine;                                         \
        return Bounded::rounded(value, (a.error > 0 ? a.error * (slope) : 0) + (y > 0 ? (own) : 0), 0, a.unit); \
    }

RUNNER_SMOOTH(exp, y, (4 + 2.4 * x) * fine * y)
RUNNER_SMOOTH(exp2, 0.7 * y, 4 * fine * y)
RUNNER_SMOOTH(exp10, 2.4 * y, (4 + 6 * x) * fine * y)
RUNNER_SMOOTH(expm1, value + 1, 4 * fine * y)
RUNNER_SMOOTH(log, rough_inverse(x), 6 * fine * y + logarithm)
RUNNER_SMOOTH(log2, 1.5 * rough_inverse(x), 4 * fine * y + logarithm)
RUNNER_SMOOTH(log10, 0.5 * rough_inverse(x), 6 * fine * y + logarithm)
RUNNER_SMOOTH(log1p, rough_inverse(1 + a.value), 6 * fine * y + logarithm)
RUNNER_SMOOTH(sqrt, a.error < x / 16 ? 0.52 * rough_inverse(y) : rough_inverse_root(::fmax(x, a.error)), 4 * fine * y)
RUNNER_SMOOTH(rsqrt, 0.5 * y * y * y, 4 * fine * y)
RUNNER_SMOOTH(cbrt, y > 0 ? 0.34 * y * rough_inverse(x) : 0, 4 * fine * y)
RUNNER_SMOOTH(sin, 1, 4 * fine * y + sine * (1 + x / 4))
RUNNER_SMOOTH(cos, 1, 4 * fine * y + sine * (1 + x / 4))
RUNNER_SMOOTH(sinpi, 3.2, 4 * fine * y + (sine + 4 * fine) * x + sine)
RUNNER_SMOOTH(cospi, 3.2, 4 * fine * y + (sine + 4 * fine) * x + sine)
RUNNER_SMOOTH(tan, 1 + y * y, 8 * fine * y + 2 * sine * (1 + x / 4) * (1 + y * y))
RUNNER_SMOOTH(asin, rough_inverse_root(1 - x * x + a.error), 4 * fine * y)
RUNNER_SMOOTH(acos, rough_inverse_root(1 - x * x + a.error), 4 * fine * y)
RUNNER_SMOOTH(atan, rough_inverse(1 + x * x), 4 * fine * y)
RUNNER_SMOOTH(sinh, 1 + y, (6 + 2.4 * x) * fine * y)
RUNNER_SMOOTH(cosh, y, (6 + 2.4 * x) * fine * y)
RUNNER_SMOOTH(tanh, 1 - y * y, (4 * fine + hyperbolic) * y)
RUNNER_SMOOTH(asinh, 1.5 * rough_inverse(1 + x), 6 * fine * y + logarithm)
RUNNER_SMOOTH(acosh, rough_inverse_root(x* x - 1 + a.error), 8 * fine * y + logarithm)
RUNNER_SMOOTH(atanh, rough_inverse(1 - x * x), 6 * fine * y + logarithm)
RUNNER_SMOOTH(erf, (1 - y) * (2 * x + 1.2), 4 * fine * y)
RUNNER_SMOOTH(erfc, ::fmin(y, 2 - y) * (2 * x + 1.2), 8 * fine * y)
RUNNER_SMOOTH(normcdf, ::fmin(y, 1 - y) * (x + 1),
              10 * fine * y + 3 * ::fmin(a.unit, operation))  // It stands for (1 + erf) / 2.

/// A function that jumps at whole numbers or halves. An argument that lies just there involved no rounding.
#define RUNNER_STEPS(name)                                                                                     \
    template <class A>                                                                                         \
    RUNNER_INLINE Bounded name(A argument) {                                                                   \
        const Bounded a = argument;                                                                            \
        const double jump = ::name(a.value + a.error) - ::name(a.value - a.error);                             \
        return {::name(a.value), 2 * a.value == ::floor(2 * a.value) && a.error < 0.25 ? 0 : jump, 0, a.unit}; \
    }

RUNNER_STEPS(floor)
RUNNER_STEPS(ceil)
RUNNER_STEPS(trunc)
RUNNER_STEPS(round)
RUNNER_STEPS(rint)
RUNNER_STEPS(nearbyint)

#define RUNNER_PREDICATE(name)                  \
    template <class A>                          \
    RUNNER_INLINE bool name(A argument) {       \
        return ::name(Bounded(argument).value); \
    }

RUNNER_PREDICATE(isnan)
RUNNER_PREDICATE(isinf)
RUNNER_PREDICATE(isfinite)
RUNNER_PREDICATE(signbit)

template <class F = double, class A, class B>
RUNNER_INLINE Bounded pow(A base, B exponent) {
    const Bounded a = argument_in<F>(base), b = argument_in<F>(exponent);
    if (b.value == 2 && b.error == 0) return a * a;  // The library's is not exact, even where it could be.
    const double unit = ::fmax(a.unit, b.unit);
    double value = 0;
    if constexpr (sizeof(F) == 4)
        value = ::pow(F(a.value), F(b.value));
    else
        value = maths::pow(a.value, b.value);
    if (a.value == 0) return {value, b.value > 0 && a.error > 0 ? ::fmax(a.error, rough_root(a.error)) : 0, 0, unit};
    // A kernel may take exp(b * log(a)), or multiply b times over. The exponent of a gives its logarithm well enough.
    const double logarithm = 0.7 * (::fabs(double(::ilogb(a.value))) + 1);
    const double of_base =
        b.size() * (a.error * rough_inverse(a.size()) + ::fmin(unit, precision::operation) + precision::logarithm);
    const double of_exponent = logarithm * (b.error + 4 * precision::fine * b.size());
    const double relative = of_base + of_exponent + (sizeof(F) == 4 ? 16 : 8) * precision::fine;
    return Bounded::rounded(value, value == 0 ? 0 : ::fabs(value) * relative, 0, unit);
}

template <class A, class B>
RUNNER_INLINE Bounded hypot(A x, B y) {
    const Bounded a = x, b = y;
    const double value = ::hypot(a.value, b.value);
    return Bounded::rounded(value, a.error + b.error + 6 * precision::fine * value, 0, ::fmax(a.unit, b.unit));
}

template <class A, class B>
RUNNER_INLINE Bounded atan2(A y, B x) {
    const Bounded a = y, b = x;
    const double value = ::atan2(a.value, b.value), moved = a.error * b.size() + b.error * a.size();
    const double carried = moved > 0 ? moved * rough_inverse(a.value * a.value + b.value * b.value) : 0;
    return Bounded::rounded(value, carried + 6 * precision::fine * ::fabs(value), 0, ::fmax(a.unit, b.unit));
}

template <class A, class B, class C>
RUNNER_INLINE Bounded fma(A a, B b, C c) {
    return Bounded(a) * b + c;
}

template <class A, class B>
RUNNER_INLINE Bounded copysign(A size, B sign) {
    const Bounded a = size, b = sign;
    return {::copysign(a.value, b.value), b.is_near(0.0) ? 2 * a.size() + a.error : a.error, 0, a.unit};
}

template <class A>
RUNNER_INLINE Bounded fabs(A argument) {
    const Bounded a = argument;
    return {a.size(), a.error, 0, a.unit};
}

template <class A, class B>
RUNNER_INLINE Bounded fmax(A x, B y) {
    const Bounded a = Bounded(x).in_unit(Bounded(y).unit), b = Bounded(y).in_unit(a.unit);
    const double value = ::fmax(a.value, b.value);
    // Measured from the result, so that a small error is not rounded away. NaN is skipped.
    const double error = ::fmax(0.0, ::fmax(a.error + (a.value - value), b.error + (b.value - value)));
    return {value, error, 0, ::fmax(a.unit, b.unit)};
}

template <class A, class B>
RUNNER_INLINE Bounded fmin(A x, B y) {
    return -bounded_maths::fmax(-Bounded(x), -Bounded(y));
}

// These keep whole numbers whole.

template <class A>
RUNNER_INLINE auto abs(A a) {
    if constexpr (is_bounded<A>) return bounded_maths::fabs(a);
#ifdef RUNNER_WHOLE_RESULT
    else if constexpr (may_tip<A>)
        return with_error(maths::abs(as_whole(a).value), as_whole(a).error);
#endif
    else
        return maths::abs(a);
}

template <class A, class B>
RUNNER_INLINE auto max(A a, B b) {
    if constexpr (is_bounded<A> || is_bounded<B>) return bounded_maths::fmax(a, b);
#ifdef RUNNER_WHOLE_RESULT
    else if constexpr (may_tip<A> || may_tip<B>)
        return combine(as_whole(a), as_whole(b), [](auto x, auto y) { return maths::max(x, y); });
#endif
    else
        return maths::max(a, b);
}

template <class A, class B>
RUNNER_INLINE auto min(A a, B b) {
    if constexpr (is_bounded<A> || is_bounded<B>) return bounded_maths::fmin(a, b);
#ifdef RUNNER_WHOLE_RESULT
    else if constexpr (may_tip<A> || may_tip<B>)
        return combine(as_whole(a), as_whole(b), [](auto x, auto y) { return maths::min(x, y); });
#endif
    else
        return maths::min(a, b);
}

template <class X, class A, class B>
RUNNER_INLINE auto clamp(X x, A lo, B hi) {
    return bounded_maths::min(bounded_maths::max(x, lo), hi);
}

using maths::ceil_div;

}  // namespace runner::bounded_maths
