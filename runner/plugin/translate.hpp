#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "manifest/arithmetic.hpp"
#include "plugin/scope.hpp"
#include "plugin/search.hpp"

namespace runner {

/// A buffer that an expression reads.
struct BufferRead {
    std::size_t buffer = 0;  ///< An index into ExpressionScope::buffers.
    bool expected = false;   ///< Named as expected(...).

    bool operator<(const BufferRead& other) const {
        return std::tie(buffer, expected) < std::tie(other.buffer, other.expected);
    }
};

/// A coefficient that is passed at run time, so that editing it needs no compile.
struct LiftedLiteral {
    Scalar type = Scalar::i32;
    std::uint64_t bits = 0;
};

/// An expression as plain C++, with what it uses.
struct Translation {
    std::string code;
    std::vector<LiftedLiteral> literals;  ///< The code calls them runner_literal0 and so on.
    std::set<BufferRead> buffers;
    std::set<std::size_t> constants, macros;  ///< Indices into the scope's lists.
    std::set<std::string> maths;              ///< The functions that take their arguments as doubles.
    std::vector<Plugin> plugins;
    bool is_call = false;         ///< The expression is one call of plugins[0], and nothing more.
    bool has_reductions = false;  ///< It has a `sum`, `max` or `min` over an index.
    bool is_reduction = false;    ///< It is one such, and nothing more.
    bool shares_lines = false;    ///< Several elements may need the same reduction.
    /// It has unsigned numbers, an operator on bits, a cast to an integer or code of the user's, so it may be meant to
    /// wrap, as a hash is. Otherwise its ints are read as 64-bit numbers.
    bool may_wrap = false;

    bool is_bounded = false;  ///< It carries a bound on its rounding error. The members below matter only then.
    bool is_partial = false;  ///< The bound of every element leaves out what some plugin rounds.
    bool has_sums = false;
    bool normalises = false;         ///< It calls a softmax, a norm or attention, which divide by their sums.
    std::set<BufferRead> exponents;  ///< A softmax's argument and attention's queries. As zeros, all weights are 1.
    bool has_floats = false;         ///< C++ would work out some of it in float.
    bool has_doubles = false;        ///< The same for double.
    bool has_cancelling_identity = false;  ///< See plugin/functions.hpp.
    bool has_jumps = false;                ///< It rounds to whole numbers, as `floor` does.
    bool reduces_jumps = false;         ///< A reduction's term rounds so, or compares floats, as that of a count does.
    int operations = 0, functions = 0;  ///< Its arithmetic operators, and its calls of maths functions.

    /// Whether the code needs a runner::Element.
    bool uses_element() const { return !plugins.empty() || has_reductions; }
};

/// Translates an expression without parts (see plugin/parts.hpp) for one element of a result with this shape. With
/// `output`, the type of the output that it is for, the code carries a bound on its rounding error if it can. Throws
/// Error (manifest) at `location`.
Translation translate(const std::string& text, const std::vector<std::int64_t>& shape, const ExpressionScope& scope,
                      PluginSearch& search, const Location& location, std::optional<Scalar> output = {});

/// Whether what is read is itself a reference, whose elements may have bounds.
bool may_have_bounds(const ExpressionScope& scope, BufferRead use);

/// Nothing if the text is no number, or none that fits a type; the compiler then has the last word.
std::optional<manifest::Value> literal_value(std::string_view text);

/// What generated code calls a name of the scope, such as "A.elements".
std::string identifier_for(const std::string& name, bool expected = false);

}  // namespace runner
