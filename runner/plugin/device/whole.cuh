// Integers that come from floating-point numbers. Each is exact, unless rounding could tip it.
#pragma once

#include "runner/bounded.cuh"

namespace runner {

/// An integer of type T, and how far from it a right kernel's may lie. It has no conversion to T, so an operation that
/// would lose the error does not compile. The expression is then compiled as plain C++.
template <class T>
struct Whole {
    T value;
    double error = 0;

    RUNNER_INLINE Whole(T value, double error) : value(value), error(error) {}
    /// For the other arm of a `?`. A type that T may not hold is refused.
    RUNNER_INLINE Whole(int value) : value(value) {}
    template <class Other>
    Whole(Other) = delete;
    template <class U>
    RUNNER_INLINE explicit Whole(Whole<U> other) : value(other.value), error(other.error) {}

    RUNNER_INLINE T moved_by(int errors) const { return value + T(errors) * T(error); }
    RUNNER_INLINE explicit operator bool() const { return value != 0; }
    RUNNER_INLINE operator Bounded() const { return {double(value), error, 0, precision::fine}; }
};

template <class T>
constexpr bool may_tip = false;
template <class T>
constexpr bool may_tip<Whole<T>> = true;
template <>
constexpr bool may_tip<Condition> = true;

template <class T>
RUNNER_INLINE Whole<T> with_error(T value, double error) {
    static_assert(T(0.5) == 0);
    return {value, error};
}

template <class T>
RUNNER_INLINE auto as_whole(T exact) {
    return with_error(+exact, 0);
}
template <class T>
RUNNER_INLINE Whole<T> as_whole(Whole<T> number) {
    return number;
}
RUNNER_INLINE Whole<int> as_whole(Condition condition) { return {condition.holds, double(condition.is_close)}; }

/// How far off a value may be once it is cut to an integer.
RUNNER_INLINE double error_when_cut(Bounded right) {
#ifndef RUNNER_HAS_FLOATS
    // Where the data is whole, as in pow(a[i], 2), a kernel has no call to lose digits in a float.
    if (right.size() > 0x1p16) return 0;
#endif
    const double whole = ::trunc(right.value);
    const double reach = ::fmax(::trunc(right.value + right.error) - whole, whole - ::trunc(right.value - right.error));
    // Arithmetic on a value that is whole already moves it by no fraction.
    const double error = whole == right.value ? ::floor(right.error) : reach;
    return error < 0x1p1023 ? error : 0;
}

/// A cast to the integer type T.
template <class T, class A>
RUNNER_INLINE auto cut_to(A number) {
    if constexpr (is_bounded<A>)
        return with_error(+T(number.value), error_when_cut(number));
    else if constexpr (may_tip<A>)
        return with_error(+T(as_whole(number).value), as_whole(number).error);
    else
        return T(number);
}

/// Has a `type` if arithmetic on the two gives a Whole.
template <class A, class B, bool = (may_tip<A> || may_tip<B>)&&!is_bounded<A> && !is_bounded<B>>
struct IfWhole {};
template <class A, class B>
struct IfWhole<A, B, true> {
    using type = void;
};

/// `operation` on two integers. Its error is the most that it moves when either is off by its own.
template <class A, class B, class Operation>
RUNNER_INLINE auto combine(Whole<A> a, Whole<B> b, Operation operation) {
    auto result = with_error(+operation(a.value, b.value), 0);
    if (a.error == 0 && b.error == 0) return result;
    RUNNER_ROLLED
    for (int corner = 0; corner < 9; ++corner) {
        const auto moved = operation(a.moved_by(corner / 3 - 1), b.moved_by(corner % 3 - 1));
        result.error = ::fmax(result.error, ::fabs(double(moved) - double(result.value)));
    }
    return result;
}

#define RUNNER_WHOLE_OPERATOR(sign)                                                        \
    template <class A, class B, class = typename IfWhole<A, B>::type>                      \
    RUNNER_INLINE auto operator sign(A a, B b) {                                           \
        return combine(as_whole(a), as_whole(b), [](auto x, auto y) { return x sign y; }); \
    }

RUNNER_WHOLE_OPERATOR(+)
RUNNER_WHOLE_OPERATOR(-)
RUNNER_WHOLE_OPERATOR(*)
RUNNER_WHOLE_OPERATOR(/)
RUNNER_WHOLE_OPERATOR(%)
RUNNER_WHOLE_OPERATOR(<<)
RUNNER_WHOLE_OPERATOR(>>)
RUNNER_WHOLE_OPERATOR(&)
RUNNER_WHOLE_OPERATOR(|)
RUNNER_WHOLE_OPERATOR(^)
RUNNER_WHOLE_OPERATOR(<)
RUNNER_WHOLE_OPERATOR(<=)
RUNNER_WHOLE_OPERATOR(>)
RUNNER_WHOLE_OPERATOR(>=)
RUNNER_WHOLE_OPERATOR(==)
RUNNER_WHOLE_OPERATOR(!=)

template <class T>
RUNNER_INLINE Whole<T> operator+(Whole<T> a) {
    return a;
}
template <class T>
RUNNER_INLINE Whole<T> operator-(Whole<T> a) {
    return {-a.value, a.error};
}

/// `condition ? yes() : no()` between integers.
template <class Yes, class No>
RUNNER_INLINE auto choose_whole(Condition condition, Yes yes, No no) {
    using T = decltype(as_whole(yes()).value + as_whole(no()).value);
    return either<Whole<T>>(
        condition, [&] { return as_whole(yes()); }, [&] { return as_whole(no()); });
}

/// The same for a condition that is an integer, as a comparison of integers is.
template <class T, class Yes, class No>
RUNNER_INLINE auto choose(Whole<T> condition, Yes yes, No no) {
    const double size = ::fabs(double(condition.value));
    return choose(Condition{size != 0, condition.error > 0 && size <= condition.error}, yes, no);
}

/// An expression's result, as it is stored and bounded. A float is cut by the store, which tests that it fits.
template <class A>
RUNNER_INLINE auto right_value_of(A result) {
    if constexpr (is_bounded<A>)
        return result.value;
    else
        return as_whole(result).value;
}
template <class A>
RUNNER_INLINE frame::Bound bound_for_whole(A result) {
    if constexpr (is_bounded<A>)
        return rounded_up(error_when_cut(result));
    else
        return rounded_up(as_whole(result).error);
}

}  // namespace runner
