#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/target.hpp"

namespace runner {

/// Whether a CUDA driver's library is installed. Does not start it, so the parent process may ask.
bool driver_installed();

struct GpuList {
    std::optional<int> driver_version;  ///< 13000 for CUDA 13.0. Nothing without a driver.
    std::vector<Target> gpus;
};

/// Starts the driver, so only a child process may ask. Throws Error (environment) if the driver is broken.
GpuList list_gpus();

}  // namespace runner
