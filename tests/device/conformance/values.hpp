#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/type.hpp"

namespace runner::conformance {

constexpr int thread_count = 2048;
/// Inputs and results are rows of one 64-bit cell for each thread.
constexpr int row_bytes = thread_count * 8;

/// What an operand holds.
struct Kind {
    std::string element;  ///< "f16", "i32", "pred", "count", "byte", "lane" or "angle".
    int element_bits = 32;
    int lanes = 1;
    std::optional<Scalar> format;  ///< Of a float.

    int register_bits() const { return std::max(element_bits * lanes, 16); }
};

/// Nothing if the word is not a type.
std::optional<Kind> kind_named(std::string_view word);

/// Each cell is packed with elements. Rows 0 and 1 together hold every pair of edge values. The same on every host.
std::vector<std::uint64_t> input_row(const Kind& kind, int row);

}  // namespace runner::conformance
