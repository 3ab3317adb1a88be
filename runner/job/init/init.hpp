#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "result/finding.hpp"

namespace runner {

struct InitRequest {
    Path source;
    std::string kernel;  ///< Empty for the file's only one.
    Settings set;        ///< Macros for the source, template arguments, or values for the kernel's parameters.
    std::vector<Path> include_folders;
    std::optional<Path> folder;  ///< Where the manifest will be. If that is unknown, its paths are absolute.
};

/// A commented manifest that validates as it stands. Throws CompileError.
std::string draft_manifest(const InitRequest& request);

}  // namespace runner
