// The maths functions of expressions.
#pragma once

#include "runner/tensor.cuh"

/// Maths that takes any mix of argument types. Functions work in double, except in a baseline, which keeps floats.
namespace runner::maths {

#ifdef RUNNER_UNCHECKED
#define RUNNER_PROMOTE(name)                           \
    template <class... A>                              \
    inline auto name(A... a) {                         \
        using namespace std;                           \
        using ::name;                                  \
        return name(decltype((1.0f * ... * a))(a)...); \
    }
#else
#define RUNNER_PROMOTE(name)          \
    template <class... A>             \
    RUNNER_INLINE auto name(A... a) { \
        return ::name(double(a)...);  \
    }
#endif

#ifndef RUNNER_UNCHECKED
/// The library's may be just below a whole power, which a buffer of integers would then cut to one less. Overloading
/// prefers this one to RUNNER_PROMOTE's.
template <class A, class B>
RUNNER_INLINE double pow(A base, B exponent) {
    const double a = double(base), b = double(exponent), power = ::pow(a, b);
    return a == ::floor(a) && b == ::floor(b) && b >= 0 ? ::rint(power) : power;
}
#endif

template <class A, class B>
RUNNER_INLINE auto min(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return y < x || x != x ? y : x;
}
template <class A, class B>
RUNNER_INLINE auto max(A a, B b) {
    const decltype(a + b) x = a, y = b;
    return y > x || x != x ? y : x;
}
template <class X, class A, class B>
RUNNER_INLINE auto clamp(X x, A lo, B hi) {
    return min(max(x, lo), hi);
}
template <class A>
RUNNER_INLINE auto abs(A a) {
    return a <= 0 ? 0 - a : +a;
}
template <class A, class B>
RUNNER_INLINE auto ceil_div(A a, B b) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
}

/// An element as a multiple of `step`, from 1 to `most` times it, for sums that must be exact. Only the share `density`
/// is kept, and the elements at both ends of each stretch of `length`, where kernels lose terms most often. The others
/// are 0.
template <class X>
RUNNER_INLINE double coarsen(X given, Index index, double step, double most, double density, Index length) {
    const double x = given, end = clamp(density * length / 8, length >= 64 && density > 0 ? 1.0 : 0.0, 1024.0);
    if (x == 0 || !(::fabs(x) <= DBL_MAX)) return x;
    const bool is_at_end = index % length + 1 <= end || length - index % length <= end;
    const bool is_kept = is_at_end || scramble(0x9e3779b97f4a7c15ull * (index + 1)) < density * 0x1p64;
    return is_kept ? ::copysign(step * clamp(::rint(::fabs(x) / step), 1, most), x) : 0;
}

}  // namespace runner::maths
