#pragma once

#include "device/cpu/decode/data_flow.hpp"

namespace runner::cpu {

/// Each way to tell, when a load runs, which threads will use its value. In each, every use has a condition that is
/// settled by then.
std::vector<ConditionalUses> find_conditional_uses(const Executable& code, const DataFlow& flow, const Op& load);

}  // namespace runner::cpu
