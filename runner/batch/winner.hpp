#pragma once

#include <string>
#include <vector>

#include "manifest/manifest.hpp"

namespace runner {

/// A configuration as whole lines, each of which can replace the manifest's own.
std::vector<std::string> manifest_lines(manifest::Manifest manifest, const Settings& configuration);

}  // namespace runner
