#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/type.hpp"

// C's arithmetic, but checked: what would wrap or be undefined there throws ArithmeticError.
namespace runner::manifest {

struct Value {
    Number number = Integer{0};
    /// 32 or 64 where C would make it unsigned. Only then may an integer exceed the largest int64.
    int unsigned_bits = 0;
    bool is_single = false;  ///< A float, as 0.5f is, and not a double.
    bool truncated = false;  ///< An integer division dropped a remainder on the way here.

    bool is_integer() const { return std::holds_alternative<Integer>(number); }
    Integer integer() const { return std::get<Integer>(number); }
    bool is_true() const { return to_double(number) != 0; }
};

struct ArithmeticError {
    std::string reason;  ///< Continues a sentence about the expression: "divides by zero".
    std::string help;
};

/// Nothing if the text is no number.
std::optional<Value> parse_literal(std::string_view text);
/// As a C++ literal of the same value and kind.
std::string literal_of(const Value& value);
/// `true`, `M_PI`, `FLT_MAX` and the like.
std::optional<Value> built_in_constant(std::string_view name);

Value apply_unary(char operation, const Value& value);
Value apply_binary(std::string_view operation, const Value& left, const Value& right);
/// `chosen`, as a floating value if `other` is one.
Value promote(const Value& chosen, const Value& other);
Value cast(const Value& value, Scalar to);

const std::vector<std::string>& function_names();
/// Also true for C's float spellings, such as `sqrtf`.
bool is_function(std::string_view name);
Value apply_function(std::string_view name, const std::vector<Value>& arguments);

}  // namespace runner::manifest
