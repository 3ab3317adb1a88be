#pragma once

#include <string>

namespace runner {

/// Our version, then the NVRTC and the driver that were found, or what is missing.
std::string describe_versions();

}  // namespace runner
