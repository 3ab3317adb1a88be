#pragma once

#include <cstddef>

// Far above real use, and low enough that a refusal is quick. docs/manifest.md lists them.
namespace runner::manifest::limit {

constexpr std::size_t file_bytes = 1 << 20;
constexpr int nesting = 32;
constexpr std::size_t expanded_bytes = 4 << 20;  ///< With every alias written out.
constexpr std::size_t entries = 1024;            ///< Keys of a mapping; also arguments, buffers, fields and steps.
constexpr std::size_t expression_bytes = 16 << 10;
constexpr int expression_depth = 128;
constexpr std::size_t combinations = 1'000'000;  ///< Of `tune.space`, before `tune.where`.
constexpr std::size_t configurations = 100'000;  ///< The same, after it.
constexpr std::size_t sizes = 10'000;            ///< Of `sizes` and of --sweep.
constexpr std::size_t repeats = 1'000'000;

}  // namespace runner::manifest::limit
