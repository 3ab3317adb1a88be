#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "batch/dispatcher.hpp"

namespace runner {

/// The manifest's `tune.space`. Without one, values of "blockDim" and perhaps "gridDim", for which it first runs a few
/// jobs to learn how the grid goes with the block. Throws Error.
std::vector<Settings> search_space(const Job& pattern, Dispatcher& dispatcher);

/// Puts the configurations in a random order that depends on the seed alone.
void shuffle(std::vector<Settings>& configurations, std::uint64_t seed);
std::string key_of(const Settings& configuration);

}  // namespace runner
