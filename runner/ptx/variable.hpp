#pragma once

#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace runner::ptx {

/// Whether the next token is a state space, which starts a declaration.
bool at_declaration(const Lexer& lexer);
/// ".param .align 8 .b8 name[16]"
Variable parse_parameter(Lexer& lexer);
/// ".reg .b32 a, b<4>;" or ".global .u32 c[2] = {1, 2};"
std::vector<Variable> parse_declaration(Lexer& lexer);

}  // namespace runner::ptx
