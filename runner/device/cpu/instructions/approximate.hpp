#pragma once

#include <numbers>

#include "device/cpu/instructions/float_math.hpp"

// The .approx functions, by series in double. They are within an ulp of the true value, and so within the GPU's
// documented error of its results. Unlike the C library's, they vectorise and give the same bits on every host.
namespace runner::cpu::approximate {

/// Adding it rounds to an integer, which the low bits then hold.
constexpr double integer_maker = 0x1.8p52;

/// 1 + x / divisor(First) * (1 + x / divisor(First + 1) * ...)
template <int First, int Last, class Divisor>
double series(double x, Divisor divisor) {
    if constexpr (First > Last)
        return 1;
    else
        return 1 + x * (1.0 / divisor(First)) * series<First + 1, Last>(x, divisor);
}

inline double power_of_two(float exponent) {
    const float above = exponent < -200 ? -200 : exponent;
    const double x = above > 200 ? 200 : above;
    const double whole = x + integer_maker;
    const double rest = (x - (whole - integer_maker)) * std::numbers::ln2;
    return series<1, 8>(rest, [](int n) { return n; }) * std::bit_cast<double>((bits_of(whole) + 1023) << 52);
}

inline float ex2(float x) { return canonical(static_cast<float>(power_of_two(x))); }

inline float tanh(float x) {
    const double power = power_of_two(x * (2 * std::numbers::log2e_v<float>));
    const auto result = static_cast<float>((power - 1) / (power + 1));
    return canonical(std::fabs(x) < 0x1p-12F ? x : result);
}

inline float lg2(float x) {
    // x = 2^exponent * m with m near 1, and ln m = 2 atanh s.
    const u64 bits = bits_of(static_cast<double>(x));
    const u64 exponent = (bits + (bits_of(1.0) - bits_of(std::numbers::sqrt2 / 2))) >> 52;
    const auto m = std::bit_cast<double>(bits - ((exponent - 1023) << 52));
    const double s = (m - 1) / (m + 1);
    const double fraction = s * series<1, 5>(s * s, [](int n) { return (2.0 * n + 1) / (2 * n - 1); });
    const auto result = static_cast<float>(static_cast<s32>(exponent) - 1023 + 2 * std::numbers::log2e * fraction);

    constexpr float infinity = std::numeric_limits<float>::infinity();
    const float of_positive = x < infinity ? result : x;
    const float of_other = x == 0 ? -infinity : std::bit_cast<float>(f32_nan);
    return x > 0 ? of_positive : of_other;
}

inline float sine_of_half_turns(double half_turns) {
    const double whole = half_turns + integer_maker;
    const double angle = (half_turns - (whole - integer_maker)) * std::numbers::pi;
    const double sine = angle * series<1, 6>(-angle * angle, [](int n) { return 2 * n * (2 * n + 1); });
    return canonical(static_cast<float>(std::bit_cast<double>(bits_of(sine) ^ bits_of(whole) << 63)));
}

/// Like the GPU, it takes an angle so large that its neighbours are turns apart as a whole number of turns.
inline double half_turns_of(float angle) {
    return (std::fabs(angle) < 0x1p40F ? angle : angle * 0) * std::numbers::inv_pi;
}

inline float sin(float x) { return sine_of_half_turns(half_turns_of(flush(x))); }
inline float cos(float x) { return sine_of_half_turns(half_turns_of(x) + 0.5); }

}  // namespace runner::cpu::approximate
