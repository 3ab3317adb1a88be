#pragma once

#include <algorithm>

#include "device/cpu/instructions/float_math.hpp"

namespace runner::cpu {

/// A floating-point format that is shorter than float, held in the low bits of a u32.
template <int ExponentBits, int MantissaBits, bool HasInfinity = true>
struct ShortFloat {
    static constexpr int bits = 1 + ExponentBits + MantissaBits;
    static constexpr u32 sign = 1U << (bits - 1);
    static constexpr u32 nan = sign - 1;
    static constexpr u32 least_normal = 1U << MantissaBits;
    static constexpr u32 largest = (HasInfinity ? sign - least_normal : nan) - 1;
    /// What to add to an exponent field to make it a float's.
    static constexpr u32 rebias = 128 - (1U << (ExponentBits - 1));

    /// Exact. A NaN stays a NaN of the same payload.
    static float widen(u32 value) {
        if constexpr (ExponentBits == 8) {
            return std::bit_cast<float>(value << (32 - bits));
        } else {
            const u32 magnitude = value & nan;
            const u32 shifted = magnitude << (23 - MantissaBits);
            const auto unit = std::bit_cast<float>((rebias + 1 - MantissaBits) << 23);
            const u32 subnormal = bits_of(static_cast<float>(static_cast<s32>(magnitude)) * unit);
            const u32 normal = magnitude > largest ? shifted | f32_infinity : shifted + (rebias << 23);
            return std::bit_cast<float>((magnitude < least_normal ? subnormal : normal) | (value & sign)
                                                                                              << (32 - bits));
        }
    }

    /// With `finite`, what is too large (infinity too) becomes the largest number.
    static u32 round(float value, Rounding rounding, bool finite) {
        const u32 magnitude = bits_of(value) & ~f32_sign;
        const u32 negative = bits_of(value) >> 31;
        const u32 exponent = std::max(magnitude >> 23, 1U);
        const u32 kept_exponent = std::max(exponent, rebias + 1);
        const u32 significand = magnitude - ((exponent - 1) << 23);
        const u32 dropped = std::min(23 - MantissaBits + kept_exponent - exponent, 26U);

        const u32 half = 1U << (dropped - 1);
        const bool outwards = rounding == (negative != 0 ? Rounding::down : Rounding::up);
        const u32 increment = rounding == Rounding::nearest ? half - 1 + (significand >> dropped & 1)

                              : outwards ? 2 * half - 1
                                         : 0;
        const u32 rounded = ((significand + increment) >> dropped) + ((kept_exponent - rebias - 1) << MantissaBits);
        const bool may_overflow = rounding == Rounding::nearest || increment != 0 || magnitude == f32_infinity;
        const u32 limited = std::min(rounded, may_overflow && !finite ? largest + 1 : largest);
        return magnitude > f32_infinity ? nan : limited | negative << (bits - 1);
    }

    static u32 narrow(float value) { return round(value, Rounding::nearest, false); }
};

using F16 = ShortFloat<5, 10>;
using BF16 = ShortFloat<8, 7>;
using TF32 = ShortFloat<8, 10>;  ///< In a register it lies in the high bits, where it is a float.
using E5M2 = ShortFloat<5, 2>;
using E4M3 = ShortFloat<4, 3, false>;

// A float has more than twice their digits, so rounding twice does no harm.
inline u16 add_f16(u16 a, u16 b) { return F16::narrow(F16::widen(a) + F16::widen(b)); }
inline u16 add_bf16(u16 a, u16 b) { return BF16::narrow(BF16::widen(a) + BF16::widen(b)); }

}  // namespace runner::cpu
