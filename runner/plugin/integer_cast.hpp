#pragma once

#include <optional>
#include <string>

#include "plugin/expression_tokens.hpp"

namespace runner {

/// Whether it is a word of an integer type's name.
bool is_integer_type(std::string_view word);

/// `(int)x`, `int(x)`, `static_cast<int>(x)` or `lrint(x)` in an expression.
struct IntegerCast {
    std::string type;
    TokenRange operand;
    std::optional<std::string> rounding;  ///< The function that rounds first, such as `rint`.
};

/// Nothing if none starts at token k, or if its operand is of a rare form.
std::optional<IntegerCast> integer_cast_at(const ExpressionTokens& tokens, std::size_t k);

}  // namespace runner
