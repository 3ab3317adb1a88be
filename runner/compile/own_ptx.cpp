#include "compile/own_ptx.hpp"

#include <fmt/core.h>

#include "base/hash.hpp"
#include "base/resources.hpp"
#include "compile/cache.hpp"
#include "compile/link.hpp"
#include "compile/program_cache.hpp"
#include "compile/program_fields.hpp"
#include "compile/toolkit_choice.hpp"

namespace runner {
namespace {

/// PTX 8.0 came with CUDA 12.0, and 9.0 with 13.0. `assemble_ptx` lowers a version that its assembler does not have.
std::string newest_ptx_version(const Toolkit& toolkit) {
    const int version = nvrtc_facts(toolkit).version, major = version / 1000, minor = version % 1000 / 10;
    // CUDA 12.5 and 12.6 both have 8.5, and 12.8 has 8.7.
    return fmt::format("{}.{}", major - 4, major == 12 && minor > 5 ? minor - 1 : minor);
}

std::string with_head(std::string_view version, std::string_view target, std::string_view body) {
    return fmt::format("\n.version {}\n.target {}\n.address_size 64\n{}", version, target, body);
}

/// Without the version and the target of the toolkit that built the runner.
std::string_view body_of_resource(std::string_view name) {
    constexpr std::string_view end_of_head = ".address_size 64";
    const std::string_view ptx = resource(name);
    return ptx.substr(ptx.find(end_of_head) + end_of_head.size());
}

}  // namespace

std::shared_ptr<const Program> assemble_own_ptx(std::string_view body, int architecture, bool is_architecture_specific,
                                                std::optional<int> most_registers) {
    const Toolkit& toolkit = toolkit_for(architecture);
    const std::string target = fmt::format("sm_{}{}", architecture, is_architecture_specific ? "a" : "");
    const std::string ptx = with_head(newest_ptx_version(toolkit), target, body);
    const std::string key =
        digest_of_parts({"own ptx", ptx, std::to_string(most_registers.value_or(0)), toolkit.stamp, runner_stamp()});
    const std::string bytes = cached(key, [&] {
        std::vector<std::string> options;
        if (most_registers) options.push_back(fmt::format("-maxrregcount={}", *most_registers));
        // A verdict waits for this, so the functions are assembled side by side.
        if (nvrtc_facts(toolkit).version >= 12090) options.emplace_back("-Xptxas=-split-compile=4");
        NvrtcOutput output = assemble_ptx(toolkit, ptx, target, std::move(options));
        if (!output.succeeded) throw Error(Code::environment, output.log.substr(0, output.log.find('\n')));
        return CacheEntry{Archive::pack(Program{key, architecture, output.ptx, std::move(output.cubin)})};
    });
    return std::make_shared<const Program>(Archive::unpack<Program>(bytes));
}

std::shared_ptr<const Program> built_in_ptx(std::string_view name) {
    // Every driver from 12.0 on takes this version, and assembles this target for any of its GPUs.
    return std::make_shared<const Program>(
        Program{std::string(name), 50, with_head("8.0", "sm_50", body_of_resource(name))});
}

std::shared_ptr<const Program> built_in_program(std::string_view name, int architecture) {
    if (shared_stamp(toolkit_for(architecture).linker).empty()) return built_in_ptx(name);
    return assemble_own_ptx(body_of_resource(name), architecture, false, std::nullopt);
}

}  // namespace runner
