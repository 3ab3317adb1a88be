#pragma once

#include <optional>
#include <string>

namespace runner::stand_in {

/// What cuModuleLoadData was given.
struct Image {
    std::string ptx;
    std::optional<int> cubin_architecture;  ///< None if it was PTX text.
};

/// The PTX behind what cuModuleLoadData was given: the text itself, or what the compile cache holds beside the cubin.
Image read_image(const void* image);

}  // namespace runner::stand_in
