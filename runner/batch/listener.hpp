#pragma once

#include <cstddef>
#include <functional>

#include "result/progress.hpp"
#include "result/result.hpp"

namespace runner {

/// How a batch tells its caller what is happening.
struct Listener {
    /// A finished run, in the report's order. `alone` if it is the whole batch.
    std::function<void(const Result& result, bool alone)> result;
    /// May be empty. `progress` is that of the job on the first device.
    std::function<void(std::size_t done, std::size_t total, const Progress& progress)> progress;
};

}  // namespace runner
