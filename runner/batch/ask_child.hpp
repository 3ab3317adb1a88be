#pragma once

#include <functional>
#include <string>

namespace runner {

/// Runs something that the parent must not, such as a call to the driver, in a child, and returns its answer.
/// An Error thrown there is thrown here; the child's death is one too.
std::string ask_child(const std::function<std::string()>& question);

}  // namespace runner
