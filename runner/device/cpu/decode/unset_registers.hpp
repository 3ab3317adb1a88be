#pragma once

#include "device/cpu/code/executable.hpp"

namespace runner::cpu {

/// Finds the registers that a thread may read before it has set them, and has each operation on one followed.
void watch_unset_registers(Executable& code);

}  // namespace runner::cpu
