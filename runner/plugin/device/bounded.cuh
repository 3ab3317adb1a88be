// Numbers that carry a bound on what rounding may do to them in the kernel under test.
//
// Generated code defines the constants of runner::precision before this. plugin/precision.hpp says what they mean.
#pragma once

#include "runner/tensor.cuh"

namespace runner {

// Errors need only a few digits. Each of these is one instruction, where a division or a root is a long routine that
// takes longer to compile than all the rest of a formula.
#ifdef __CUDACC_RTC__
RUNNER_INLINE double rough_inverse(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}
RUNNER_INLINE double rough_inverse_root(double x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}
#else
inline double rough_inverse(double x) { return 1 / x; }
inline double rough_inverse_root(double x) { return rsqrt(x); }
#endif
RUNNER_INLINE double rough_root(double x) { return rough_inverse(rough_inverse_root(x)); }

RUNNER_INLINE Word bits_of(double x) {
    Word bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/// The largest that is not above its size.
RUNNER_INLINE double power_of_two_in(double x) {
    const Word exponent = bits_of(x) & 0x7ffull << 52;
    memcpy(&x, &exponent, sizeof x);
    return x;
}

/// The outcome of a comparison.
struct Condition {
    bool holds;
    bool is_close;  ///< Rounding could turn it the other way.

    RUNNER_INLINE operator bool() const { return holds; }
};

/// A right value, worked out in double, and how far from it a right kernel's value may lie.
struct Bounded {
    double value = 0, error = 0;
    /// If it comes from a sum: the relative error that its additions bring. Whatever joins the sum suffers them all.
    double as_term = 0;
    /// The relative error of a rounding. It is coarse once narrow data has gone into the value: a kernel that computes
    /// in half still works out an angle or a scale in float.
    double unit = precision::coarse;

    Bounded() = default;
    RUNNER_INLINE Bounded(double value, double error, double as_term = 0, double unit = precision::coarse)
        : value(value), error(error), as_term(as_term), unit(unit) {}
    RUNNER_INLINE Bounded(Condition condition) : Bounded(condition.holds, condition.is_close, 0, precision::fine) {}
    /// A given number. It is exact unless the kernel must round it to work with it.
    RUNNER_INLINE Bounded(double given) : value(given), unit(precision::fine) {
        if (precision::fine == 0x1p-24 && !is_float()) error = unit * size();
    }

    RUNNER_INLINE double size() const { return ::fabs(value); }
    RUNNER_INLINE explicit operator bool() const { return value != 0; }
    RUNNER_INLINE bool is_float() const { return float(value) == value; }
    RUNNER_INLINE bool is_power_of_two() const { return error == 0 && size() == power_of_two_in(value); }
    /// As a tenth or a ninth has, which a kernel must round.
    RUNNER_INLINE bool has_long_fraction() const { return !is_float() && value != ::floor(value); }

    /// As an operand of arithmetic with that unit, which may have to round it first.
    RUNNER_INLINE Bounded in_unit(double other) const {
        if (precision::coarse == precision::fine || other <= unit) return *this;
        return {value, error + ((bits_of(value) & precision::coarse_spare_bits) != 0 ? other * size() : 0), as_term,
                other};
    }

    /// The result of one operation. `carried` is what the errors of its operands make of it.
    static RUNNER_INLINE Bounded rounded(double value, double carried, double as_term = 0,
                                         double unit = precision::coarse) {
        const double error = carried + unit * ::fabs(value) + precision::underflow;
        return {value, ::fabs(value) <= DBL_MAX ? error : 0, as_term, unit};
    }

    /// `floor` and its kin take a value that lies just at their jump for exact. One that got there from operands which
    /// the kernel had to round, as 0.3 * x + 0.7 * x does, is moved off it.
    static RUNNER_INLINE double off_jumps(double value, Bounded a, Bounded b) {
#ifdef RUNNER_JUMPS
        if (a.has_long_fraction() || b.has_long_fraction()) return off_jump(value);
#endif
        return value;
    }
    static RUNNER_INLINE double off_jump(double value) {
        return 2 * value == ::floor(2 * value) ? value * (1 + 0x1p-52) : value;
    }

    friend RUNNER_INLINE Bounded operator+(Bounded a) { return a; }
    friend RUNNER_INLINE Bounded operator-(Bounded a) { return {-a.value, a.error, a.as_term, a.unit}; }
    friend RUNNER_INLINE Bounded operator+(Bounded x, Bounded y) {
        const Bounded a = x.in_unit(y.unit), b = y.in_unit(x.unit);
        // The kernel may add in another order, so the operands count, and not only the result.
        const double each = a.unit < precision::operation ? a.unit : precision::operation;
        const double reordered = (each + 2 * b.as_term) * a.size() + (each + 2 * a.as_term) * b.size();
        return rounded(off_jumps(a.value + b.value, a, b), a.error + b.error + reordered, a.as_term + b.as_term,
                       a.unit);
    }
    friend RUNNER_INLINE Bounded operator-(Bounded a, Bounded b) { return a + -b; }
    friend RUNNER_INLINE Bounded operator*(Bounded x, Bounded y) {
        const Bounded a = x.in_unit(y.unit), b = y.in_unit(x.unit);
        const double carried = a.error * (b.size() + b.error) + b.error * a.size();
#ifdef RUNNER_WHOLE_RESULT
        // Fixed point keeps every digit, and its integers are far beyond those that a float's rounding spares.
        if (a.is_power_of_two() || b.is_power_of_two())
            return {a.value * b.value, carried, a.as_term + b.as_term, a.unit};
#endif
        return rounded(off_jumps(a.value * b.value, a, b), carried, a.as_term + b.as_term, a.unit);
    }
    friend RUNNER_INLINE Bounded operator/(Bounded x, Bounded y) {
        const Bounded a = x.in_unit(y.unit), b = y.in_unit(x.unit);
        const double value = a.value / b.value, size = ::fabs(value);
        // A fast division is within 2 units in the last place, and gives 0 for a divisor near overflow.
        const double overflow = a.unit > precision::fine ? precision::coarse_overflow : precision::fine_overflow;
        const double own = b.size() > overflow ? size : 3 * precision::fine * size;
        return rounded(off_jumps(value, a, b), (a.error + size * b.error) * rough_inverse(b.size()) + own, a.as_term,
                       a.unit);
    }
    RUNNER_INLINE Bounded& operator+=(Bounded b) { return *this = *this + b; }
    RUNNER_INLINE Bounded& operator-=(Bounded b) { return *this = *this - b; }
    RUNNER_INLINE Bounded& operator*=(Bounded b) { return *this = *this * b; }
    RUNNER_INLINE Bounded& operator/=(Bounded b) { return *this = *this / b; }

    /// Values that are equal in double come from arithmetic without rounding, so a tie is never close.
    RUNNER_INLINE bool is_near(Bounded b) const {
        return value != b.value && ::fabs(value - b.value) <= error + b.error;
    }
    friend RUNNER_INLINE Condition operator<(Bounded a, Bounded b) { return {a.value < b.value, a.is_near(b)}; }
    friend RUNNER_INLINE Condition operator<=(Bounded a, Bounded b) { return {a.value <= b.value, a.is_near(b)}; }
    friend RUNNER_INLINE Condition operator==(Bounded a, Bounded b) { return {a.value == b.value, a.is_near(b)}; }
    friend RUNNER_INLINE Condition operator!=(Bounded a, Bounded b) { return {a.value != b.value, a.is_near(b)}; }
    friend RUNNER_INLINE Condition operator>(Bounded a, Bounded b) { return b < a; }
    friend RUNNER_INLINE Condition operator>=(Bounded a, Bounded b) { return b <= a; }
};

template <class T>
constexpr bool is_bounded = false;
template <>
constexpr bool is_bounded<Bounded> = true;

/// Floating-point numbers as Bounded, and all else as it is.
template <class T>
RUNNER_INLINE T bounded(T value) {
    return value;
}
RUNNER_INLINE Bounded bounded(double value) { return value; }
RUNNER_INLINE Bounded bounded(float value) { return {value, 0, 0, precision::fine}; }

/// The same for a value from a buffer, whose type may be narrower than float.
template <class T>
RUNNER_INLINE auto bounded_data(T value, bool is_narrow) {
    auto data = bounded(value);
    if constexpr (is_bounded<decltype(data)>)
        if (is_narrow || precision::narrows_inputs) data = data.in_unit(precision::coarse);
    return data;
}

/// An element that is known to exist. If its buffer is itself a reference, it has the error of that.
template <class T>
RUNNER_INLINE auto bounded_element(const Tensor<T>& buffer, Index index) {
    auto element = bounded_data(Value<T>(buffer.data[index]), sizeof(T) != 4);  // Parts of expressions are doubles.
#ifdef RUNNER_READS_BOUNDS
    if constexpr (is_bounded<decltype(element)>)
        if (buffer.bounds) element.error += frame::error_in(buffer.bounds[index]);
#endif
    return element;
}

/// The same, by a flat index or by coordinates, which are checked.
template <class T, class... Coordinates>
RUNNER_INLINE auto bounded_at(const Tensor<T>& buffer, Coordinates... coordinates) {
    const Index index = buffer.flatten(coordinates...);
    return index < 0 ? bounded(Value<T>{}) : bounded_element(buffer, index);
}

/// One arm as a Number, which has a value and an error. Where the condition is close, the kernel may have taken either.
template <class Number, class Yes, class No>
RUNNER_INLINE Number either(Condition condition, Yes yes, No no) {
    const Number a = condition.holds || condition.is_close ? Number(yes()) : Number(0);
    const Number b = !condition.holds || condition.is_close ? Number(no()) : Number(0);
    Number chosen = condition.holds ? a : b;
    if (condition.is_close) chosen.error = ::fabs(double(a.value) - double(b.value)) + a.error + b.error;
    return chosen;
}

/// `condition ? yes() : no()`.
template <class C, class Yes, class No>
RUNNER_INLINE auto choose(C condition, Yes yes, No no) {
    return condition ? yes() : no();
}
template <class Yes, class No>
RUNNER_INLINE auto choose(Condition condition, Yes yes, No no) {
    if constexpr (is_bounded<decltype(yes())> || is_bounded<decltype(no())>) {
        return either<Bounded>(condition, yes, no);
    } else {
#ifdef RUNNER_WHOLE_RESULT
        return choose_whole(condition, yes, no);  // In whole.cuh.
#else
        return condition.holds ? yes() : no();
#endif
    }
}

RUNNER_INLINE frame::Bound rounded_up(double error) { return (bits_of(error) + 0xffffffffffffull) >> 48; }

/// What the verifier is told of a right value that was stored as `stored`.
RUNNER_INLINE frame::Bound bound_for(Bounded right, double stored, bool is_partial) {
#ifdef RUNNER_SUMS
    const bool is_exact = right.error == 0 && stored == right.value;
#else
    // A float that is only copied to a narrow type has one nearest value there. Near a tie, a kernel that rounds twice
    // or away from zero may take the other.
    const double half_spacing = precision::storage * power_of_two_in(right.value);
    const bool has_one_nearest = right.is_float() && ::fabs(stored - right.value) < 0.875 * half_spacing;
    const bool is_exact = right.error == 0 && (stored == right.value || has_one_nearest);
#endif
    // The kernel's result and the right one are each rounded to the buffer's type.
    const double error = is_exact ? 0 : right.error + 2 * precision::storage * right.size() + precision::least_stored;
    if (!(error < 0x1p1023)) return frame::partial_bound;
    return rounded_up(error) | (is_partial ? frame::partial_bound : 0);
}

}  // namespace runner
