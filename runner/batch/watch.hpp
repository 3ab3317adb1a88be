#pragma once

#include <functional>
#include <optional>

#include "batch/suite.hpp"

namespace runner {

struct WatchListener {
    /// `earlier_us` is the time of the last pass of the same manifest and size, if both were timed.
    std::function<void(const Result& result, bool alone, std::optional<double> earlier_us)> result;
    /// Nothing is left to run. The report holds the latest verdict of each manifest.
    std::function<void(const Report&)> idle;
    /// May be empty.
    ProgressCallback progress;
};

/// Runs each manifest, and again whenever a file that it read changes, until it is interrupted. One worker serves them
/// all, so its device, inputs and references stay alive.
void watch(const SuiteRequest& request, const WatchListener& listener);

}  // namespace runner
