#pragma once

#include "job/plan/binder.hpp"
#include "manifest/settings.hpp"

namespace runner::planning {

/// The values that element expressions can name, each name once.
std::vector<Constant> constants_of(const manifest::SettingValues& settings, const Bindings& bindings,
                                   const std::vector<Step>& steps);

}  // namespace runner::planning
