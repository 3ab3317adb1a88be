#pragma once

#include <vector>

#include "result/result.hpp"

namespace runner {

/// Only a pass that was timed on a GPU is ranked.
bool can_be_ranked(const Result& run);
/// For each model of GPU, the indices of such runs, fastest first.
std::vector<std::vector<int>> rank(const std::vector<Result>& runs);

}  // namespace runner
