#include "cli/command.hpp"

namespace runner {

std::span<const Command> commands() {
    static const Command table[] = {
        default_command(),
        check_command(),
        bench_command(),
        devices_command(),
    };
    return table;
}

}  // namespace runner
