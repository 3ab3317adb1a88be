#pragma once

#include <span>

#include "screen/statement.hpp"

namespace runner::screen {

/// Gives each register that may be read before it is set a mark, which is not 0 as long as it has no value. Marks
/// follow arithmetic and shuffles, and any other use of a register tests its mark. `statements` are the kernel's, and
/// no longer fit it if this returns true.
bool add_unset_marks(FlatKernel& kernel, std::span<const Statement> statements);

}  // namespace runner::screen
