#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace runner {

struct CommandLine {
    const Command* command = nullptr;
    Arguments arguments;
    bool help = false, version = false;
};

/// Throws Error (usage).
CommandLine parse_command_line(const std::vector<std::string>& words);
std::string help_for(const Command& command);

}  // namespace runner
