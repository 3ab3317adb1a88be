#include "manifest/overrides.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "manifest/manifest.hpp"

namespace runner::manifest {
namespace {

void override_launch(Manifest& manifest, std::string_view key, const std::string& value) {
    const Text text{value, {manifest.path.string()}};
    if (manifest.calls.size() > 1)
        refuse(text.location, fmt::format("`{}` cannot be overridden, since each step has its own", key),
               "give the size a name under `params`, and change that with --set");
    LaunchKeys& launch = manifest.calls[0].launch;
    if (key == "blockDim") launch.block = parse_axes(text);
    if (key == "gridDim") launch.grid = parse_axes(text), launch.cover.reset();
    if (key == "sharedMemBytes") launch.shared = text;
    std::erase_if(manifest.launch_settings, [&](const auto& entry) { return entry.first == key; });
}

}  // namespace

bool is_launch_setting(std::string_view name) {
    return name == "blockDim" || name == "gridDim" || name == "sharedMemBytes";
}

void require_setting(const Manifest& manifest, const Text& name, std::string_view user) {
    if (is_launch_setting(name.text) || std::ranges::count(manifest.settings, name.text, &Setting::name) > 0) return;
    std::vector<std::string> names;
    for (const Setting& setting : manifest.settings) names.push_back(setting.name);
    refuse(name.location, fmt::format("{} names {}, which is not in `params` or `defines`", user, quote(name.text)),
           names.empty() ? "the manifest has none; add it there first" : suggest_or_list(name.text, names));
}

void apply_overrides(Manifest& manifest, const Overrides& overrides) {
    const Location location{manifest.path.string()};
    for (const auto& [name, value] : overrides.set) {
        require_setting(manifest, {name, location}, "--set");
        if (is_launch_setting(name)) {
            override_launch(manifest, name, value);
            manifest.launch_settings.emplace_back(name, value);
        } else {
            std::ranges::find(manifest.settings, name, &Setting::name)->value.text = trim(value);
        }
    }
    if (overrides.block) override_launch(manifest, "blockDim", *overrides.block);
    if (overrides.grid) override_launch(manifest, "gridDim", *overrides.grid);
    if (overrides.shared) override_launch(manifest, "sharedMemBytes", *overrides.shared);
    if (!overrides.kernel) return;
    if (manifest.calls.size() > 1) refuse(location, "--kernel cannot be used, since each step has its own kernel");
    manifest.calls[0].kernel = {*overrides.kernel, location};
}

}  // namespace runner::manifest
