#pragma once

#include <map>
#include <optional>

#include "base/geometry.hpp"

namespace runner {

/// A set of CUDA's built-in variables, one bit for each axis of each.
using Variables = unsigned;

constexpr Variables thread_index(int axis) { return 1U << axis; }
constexpr Variables block_index(int axis) { return 8U << axis; }
constexpr Variables block_size(int axis) { return 64U << axis; }
constexpr Variables grid_size(int axis) { return 512U << axis; }
constexpr Variables thread_indices = 7, block_indices = 7 << 3, block_sizes = 7 << 6, grid_sizes = 7 << 9;
constexpr Variables indices = thread_indices | block_indices;

/// A sum of products of built-in variables, such as blockIdx.x * blockDim.x + threadIdx.x - 1000. The factors are
/// real, so that a division keeps its slope.
class Polynomial {
public:
    explicit Polynomial(double factor = 0, Variables variables = 0);

    Polynomial operator+(const Polynomial& other) const;
    Polynomial operator*(double factor) const;
    /// Nothing if an index would be multiplied by an index, or a variable by itself.
    std::optional<Polynomial> times(const Polynomial& other) const;
    bool operator==(const Polynomial&) const = default;

    bool uses(Variables variables) const;
    /// What multiplies this index.
    Polynomial slope(Variables index) const;
    /// The value in the first thread of the first block.
    double at(const Launch& launch = {}) const;

private:
    std::map<Variables, double> terms_;
};

}  // namespace runner
