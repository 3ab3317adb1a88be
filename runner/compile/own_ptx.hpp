#pragma once

#include <memory>
#include <optional>

#include "compile/program.hpp"

// PTX that is the runner's own: written at run time, or compiled with the runner. These functions throw Error.
namespace runner {

/// Gives PTX its version and its target, and assembles it. The result is cached by that text.
std::shared_ptr<const Program> assemble_own_ptx(std::string_view body, int architecture, bool is_architecture_specific,
                                                std::optional<int> most_registers);

/// The kernels of a resource such as "verifier.ptx", for the CPU device.
std::shared_ptr<const Program> built_in_ptx(std::string_view name);

/// The same for a GPU. If the toolkit has no assembler, the program has no cubin, and the driver assembles it.
std::shared_ptr<const Program> built_in_program(std::string_view name, int architecture);

}  // namespace runner
