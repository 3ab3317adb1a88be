#pragma once

#include "job/plan/binder.hpp"

namespace runner::planning {

/// Decides what each buffer is for, once its recipes are known, and refuses keys that contradict each other.
void settle_access(Bindings& bindings);

}  // namespace runner::planning
