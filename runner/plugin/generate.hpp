#pragma once

#include <string>

#include "compile/compiler.hpp"
#include "plugin/precision.hpp"
#include "plugin/translate.hpp"

namespace runner {

/// The one function in generated code. It takes the words that device/frame.hpp describes.
constexpr const char* formula_entry = "runner_formula";
constexpr const char* formula_refusal = "runner_refusal";

/// What an expression is to produce, and how.
struct FormulaShape {
    Type type;
    int rank = 1;
    bool teams = false;         ///< A block, not a thread, computes each element.
    bool baseline = false;      ///< For the host, with no range checks.
    bool masked = false;        ///< Only the elements that a `where` selects are computed.
    bool shares_lines = false;  ///< Elements share reductions, as device/line_table.hpp describes.
    Precision precision;        ///< For an `expect` that works with floating-point numbers.
    bool is_expected = false;   ///< It is a whole `expect`.
    bool is_part = false;       ///< Another formula goes on with its values.
    bool is_exact_run = false;  ///< The inputs were chosen so that its sums are exact.
};

/// The source that computes an expression. Sizes and values stay out of the code, so one compile serves them all.
GeneratedRequest generate_formula(const Translation& translation, const ExpressionScope& scope,
                                  const FormulaShape& shape, const PluginSearch& search);

/// Points each error at the plugin that it lies in, or else at the expression in the manifest.
CompileError blame_formula(const CompileError& error, const Translation& translation, const ExpressionScope& scope,
                           PluginSearch& search, const Location& location);

}  // namespace runner
