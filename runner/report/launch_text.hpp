#pragma once

#include <string>

#include "result/result.hpp"

namespace runner {

/// The launch and how it fills the device, in one line with no newline.
std::string format_launch_line(const Launch& launch, const Occupancy& occupancy);

/// How the launch maps onto the target, in plain words and with a drawing. Every line ends in a newline.
std::string format_launch_account(const Launch& launch, const Occupancy& occupancy, const std::string& target);

}  // namespace runner
