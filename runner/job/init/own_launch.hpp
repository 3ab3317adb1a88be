#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compile/source.hpp"

namespace runner::drafting {

/// What the source's own `<<<>>>` launch of a kernel says, as far as constants tell.
struct OwnLaunch {
    std::optional<Dim3> grid, block;
    std::optional<std::int64_t> shared_bytes;
    std::vector<std::string> template_arguments;  ///< One that the host code works out is empty.
    Settings arguments;                           ///< Literals, by the names of the kernel's parameters.
};

/// From the launch that tells most. Empty if the source has none.
OwnLaunch own_launch_of(const Source& source, const Declaration& kernel);

}  // namespace runner::drafting
