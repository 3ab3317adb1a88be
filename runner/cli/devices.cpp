#include <fmt/core.h>

#include "base/process.hpp"
#include "base/text.hpp"
#include "batch/ask_child.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "device/gpu/gpu_list.hpp"
#include "report/target_text.hpp"

namespace runner {
namespace {

std::string describe_live_gpus() {
    std::vector<Target> gpus = list_gpus().gpus;
    for (std::size_t index = 0; index < gpus.size(); ++index)
        gpus[index].name = fmt::format("gpu:{} {}", index, gpus[index].name);
    return gpus.empty() ? "" : format_targets(gpus);
}

int devices(const Arguments& arguments) {
    if (!arguments.operands.empty()) {
        print(format_target(find_target(arguments.operands[0])));
        return 0;
    }
    // The tables are worth having even where the driver is broken, so its error comes after them.
    std::optional<Error> broken;
    std::string live;
    try {
        if (driver_installed()) live = ask_child(describe_live_gpus);
    } catch (const Error& error) {
        broken = error;
    }
    print(fmt::format("On this machine, for --device\n{}  cpu, with {}{}\n", live, counted(core_count(), "core"),
                      live.empty() && !broken ? "; there is no GPU" : ""));
    print("\nGPUs, for --target\n" + format_targets(named_targets()));
    print("\nCompute capabilities, for --target\n" + format_targets(capability_targets()));
    print("\n`runner devices NAME` gives every limit of one target.\n");
    if (broken) throw Error(*broken);
    return 0;
}

}  // namespace

Command devices_command() { return {"devices", "[NAME]", "List GPUs and targets with their limits", {}, devices}; }

}  // namespace runner
