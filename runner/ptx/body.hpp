#pragma once

#include "ptx/lexer.hpp"
#include "ptx/module.hpp"

namespace runner::ptx {

/// Reads from after a function's opening brace to after its closing one.
void parse_body(Lexer& lexer, Function& function);

}  // namespace runner::ptx
