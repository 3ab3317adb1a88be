#include "plugin/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>
#include <sstream>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/once.hpp"
#include "base/resources.hpp"
#include "compile/tokens.hpp"

namespace runner {
namespace {

constexpr const char* extensions[] = {".cu", ".cpp", ".py"};

/// `seen` has the built-in headers that are accounted for already.
void add_traits(const std::vector<Token>& tokens, PluginTraits& traits, std::set<std::string_view>& seen) {
    for (std::size_t k = 1; k < tokens.size(); ++k) {
        const std::string_view word = tokens[k].text;
        if (is_one_of(word, {"sum_line", "bounded_sum_line", "reduce_line"}))
            traits.reduces_lines = traits.uses_reductions = true;
        if (is_one_of(word, {"bounded_sum_line", "bound_of"})) traits.bounds_sums = true;
        if (is_one_of(word, {"threadIdx", "blockIdx", "##"})) traits.reads_position = true;
        if (is_one_of(tokens[k - 1].text, {".", "->"})) {
            traits.reads_position |=
                is_one_of(word, {"index", "coord", "coordinate", "random", "random_unit", "stream", "pad", "for_call"});
            traits.uses_reductions |=
                is_one_of(word, {"line_of", "sum", "reduce", "with_noise", "with_bound", "template"});
            traits.bounds_sums |= is_one_of(word, {"sum", "with_noise", "with_bound"});
            traits.sets_bounds |= word == "set_bound";
        }
        if (tokens[k - 1] != "include" || word == "\"runner/bounded_maths.cuh\"") continue;
        const auto built_in = std::ranges::find_if(
            resources(), [&](const Resource& each) { return word == fmt::format("\"runner/{}\"", each.path); });
        if (built_in == resources().end())
            traits.reads_position = traits.uses_reductions = traits.reduces_lines = true;
        else if (seen.insert(built_in->path).second)
            add_traits(tokenize(built_in->text), traits, seen);
    }
}

Plugin plugin_from(const std::string& name, const Path& file, std::string_view text, bool built_in) {
    Plugin plugin{.name = name, .file = file, .built_in = built_in, .text = std::string(text)};
    if (file.extension() == ".py") {
        plugin.kind = PluginKind::python;
        plugin.is_exact = text.find("RUNNER_EXACT") != std::string_view::npos;
        return plugin;
    }
    const std::vector<Token> tokens = tokenize(text);
    if (file.extension() == ".cpp")
        plugin.kind = PluginKind::host;
    else if (mentions(tokens, "__global__"))
        plugin.kind = PluginKind::whole_buffer;
    plugin.is_exact = mentions(tokens, "RUNNER_EXACT");
    std::set<std::string_view> seen;
    add_traits(tokens, plugin.traits, seen);
    return plugin;
}

std::optional<Plugin> built_in_plugin(const std::string& name) {
    // A sweep asks for the same in each of its jobs.
    return once_for<std::optional<Plugin>>(name, [&]() -> std::optional<Plugin> {
        for (const Resource& each : resources())
            for (const char* extension : extensions)
                if (each.path == "plugins/" + name + extension)
                    return plugin_from(name, Path("runner") / each.path, each.text, true);
        return std::nullopt;
    });
}

/// A module that plugins import, and that has no function of its own name.
bool is_python_helper(const Plugin& plugin) {
    return plugin.kind == PluginKind::python && plugin.text.find(plugin.name) == std::string::npos;
}

std::string python_description(const std::string& text) {
    constexpr std::string_view quotes = R"(""")";
    for (const std::string_view line : split_lines(text)) {
        const std::size_t start = line.find_first_not_of(" \t");
        const std::string_view code = line.substr(std::min(start, line.size()));
        if (code.starts_with("# ")) return std::string(code.substr(2));
        if (code.starts_with(quotes)) return std::string(code.substr(3, code.find(quotes, 3) - 3));
    }
    return {};
}

}  // namespace

PluginSearch::PluginSearch(const Path& manifest_folder) {
    folders_ = {(manifest_folder / "plugins").lexically_normal(),
                (manifest_folder / ".." / "plugins").lexically_normal()};
    const char* variable = std::getenv("RUNNER_PLUGIN_PATH");
    std::istringstream list(variable ? variable : "");
    for (std::string folder; std::getline(list, folder, ':');)
        if (!folder.empty()) folders_.emplace_back(folder);
    folders_.push_back(install_prefix() / "share" / "runner" / "plugins");
}

std::optional<Plugin> PluginSearch::load(const std::string& name) {
    std::optional<Plugin> built_in = built_in_plugin(name);
    for (const Path& folder : folders_) {
        for (const char* extension : extensions) {
            const Path file = folder / (name + extension);
            consulted_.push_back(file);
            if (auto text = read_file(file)) {
                // Such as its source in a checkout, which is beside the examples.
                if (built_in && built_in->text == *text) return built_in;
                return plugin_from(name, file, *text, false);
            }
            if (errno != ENOENT && errno != ENOTDIR)
                throw Error(Code::plugin, fmt::format("cannot read the plugin `{}`: {}", name, std::strerror(errno)),
                            {file});
        }
    }
    return built_in;
}

const Plugin* PluginSearch::find(const std::string& name) {
    auto found = known_.find(name);
    if (found == known_.end()) found = known_.emplace(name, load(name)).first;
    return found->second ? &*found->second : nullptr;
}

std::vector<Plugin> PluginSearch::all() {
    std::set<std::string> names;
    std::error_code absent;
    for (const Path& folder : folders_)
        for (const auto& entry : std::filesystem::directory_iterator(folder, absent))
            if (entry.is_regular_file(absent)) names.insert(entry.path().stem());
    for (const Resource& each : resources()) names.insert(Path(each.path).stem());
    std::vector<Plugin> plugins;
    for (const std::string& name : names)
        if (const Plugin* plugin = find(name); plugin && !is_python_helper(*plugin)) plugins.push_back(*plugin);
    return plugins;
}

bool may_call_python(std::string_view manifest_text, const Path& manifest_folder) {
    const PluginSearch search(manifest_folder);
    std::error_code absent;
    for (const Path& folder : search.folders())
        for (const auto& entry : std::filesystem::directory_iterator(folder, absent))
            if (entry.path().extension() == ".py" &&
                manifest_text.find(entry.path().stem().string()) != std::string::npos)
                return true;
    return false;
}

std::string description_of(const Plugin& plugin) {
    const std::string& text = plugin.text;
    if (plugin.kind == PluginKind::python) return python_description(text);
    const std::size_t comment = std::min(text.find("//"), text.find("/*"));
    const std::size_t start = text.find_first_not_of("/*! \t\r\n", comment);
    if (start == std::string::npos) return {};
    std::string line = text.substr(start, std::min(text.find_first_of("\r\n", start), text.find("*/", start)) - start);
    return line.erase(line.find_last_not_of(" \t") + 1);
}

}  // namespace runner
