#include "batch/winner.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace runner {
namespace {

/// The emitter quotes an expression that would not survive between braces.
std::string section_line(const manifest::Manifest& manifest, bool defines) {
    YAML::Emitter entries;
    entries << YAML::Flow << YAML::BeginMap;
    for (const manifest::Setting& setting : manifest.settings)
        if (setting.is_define == defines) entries << setting.name << setting.value.text;
    entries << YAML::EndMap;
    return fmt::format("{}: {}", defines ? "defines" : "params", entries.c_str());
}

std::string launch_line(const std::string& key, const manifest::Axes& axes) {
    if (axes.is_auto()) return key + ": auto";
    YAML::Emitter sizes;
    sizes << YAML::Flow << YAML::BeginSeq;
    for (const manifest::Text& size : axes.sizes) sizes << size.text;
    sizes << YAML::EndSeq;
    return fmt::format("{}: {}", key, sizes.c_str());
}

}  // namespace

std::vector<std::string> manifest_lines(manifest::Manifest manifest, const Settings& configuration) {
    const bool has_cover = manifest.calls[0].launch.cover.has_value();
    manifest::apply_overrides(manifest, {.set = configuration});
    const auto is_tuned = [&](const std::string& name) {
        return std::ranges::count(configuration, name, &Settings::value_type::first) > 0;
    };
    std::vector<std::string> lines;
    for (const bool defines : {false, true}) {
        const auto changes = [&](const auto& setting) {
            return setting.is_define == defines && is_tuned(setting.name);
        };
        if (std::ranges::any_of(manifest.settings, changes)) lines.push_back(section_line(manifest, defines));
    }
    const manifest::LaunchKeys& launch = manifest.calls[0].launch;
    if (is_tuned("gridDim"))
        lines.push_back(launch_line("gridDim", *launch.grid) + (has_cover ? "  # in place of cover" : ""));
    if (is_tuned("blockDim")) lines.push_back(launch_line("blockDim", *launch.block));
    if (is_tuned("sharedMemBytes")) lines.push_back("sharedMemBytes: " + launch.shared->text);
    return lines;
}

}  // namespace runner
