#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

namespace runner {

constexpr int warp_size = 32;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t unit) { return ceil_div(a, unit) * unit; }

/// Wider than CUDA's dim3, so that it can hold the illegal values that users ask for.
struct Dim3 {
    std::int64_t x = 1, y = 1, z = 1;

    std::int64_t& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    std::int64_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
    bool operator==(const Dim3&) const = default;

    /// Saturates instead of overflowing.
    std::int64_t volume() const {
        std::int64_t product = 0;
        const bool overflow = __builtin_mul_overflow(x, y, &product) || __builtin_mul_overflow(product, z, &product);
        return overflow ? std::numeric_limits<std::int64_t>::max() : product;
    }
};

/// "16 x 16 x 1"
inline std::string to_string(const Dim3& d) {
    return std::to_string(d.x) + " x " + std::to_string(d.y) + " x " + std::to_string(d.z);
}

struct Launch {
    Dim3 grid, block;
    std::int64_t shared_bytes = 0;  ///< Dynamic shared memory.
    std::optional<Dim3> cluster;
    bool cooperative = false;

    bool operator==(const Launch&) const = default;
};

}  // namespace runner
