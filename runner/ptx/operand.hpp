#pragma once

#include <cstdint>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace runner::ptx {

/// A literal, or an expression of literals. Its kind is integer, f32 or f64.
Operand parse_constant(Lexer& lexer);
std::int64_t parse_integer(Lexer& lexer);
/// A plain number from 0 to `most`: a size, an alignment, a line.
std::int64_t parse_count(Lexer& lexer, std::int64_t most);
/// The "+4" or "-4" after a name, or 0.
std::int64_t parse_offset(Lexer& lexer);
/// Parentheses make a list in a call, and group an expression elsewhere.
Operand parse_operand(Lexer& lexer, bool in_call);

}  // namespace runner::ptx
