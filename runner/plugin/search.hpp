#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace runner {

enum class PluginKind { element, whole_buffer, host, python };

/// What an element plugin may do, going by the names in its source. One that includes a header of its own may do all.
struct PluginTraits {
    bool reads_position = false;   ///< It can tell elements apart other than through line_of.
    bool uses_reductions = false;  ///< It calls line_of, sum, reduce or with_noise, or reduces lines.
    bool reduces_lines = false;    ///< It calls sum_line or reduce_line.
    bool bounds_sums = false;      ///< It calls something that bounds the error of a sum.
    bool sets_bounds = false;      ///< It calls Output::set_bound.
};

struct Plugin {
    std::string name;
    PluginKind kind = PluginKind::element;
    Path file;  ///< For a built-in one, its name among the in-memory headers.
    bool built_in = false;
    std::string text;
    bool is_exact = false;  ///< It is marked RUNNER_EXACT.
    PluginTraits traits;
};

/// Finds plugins for the manifests in one folder.
class PluginSearch {
public:
    explicit PluginSearch(const Path& manifest_folder);

    /// Null if there is none. Throws Error (plugin) if its file cannot be read.
    const Plugin* find(const std::string& name);
    /// The one that wins for each name, by name.
    std::vector<Plugin> all();

    /// Where it looks, nearest first.
    const std::vector<Path>& folders() const { return folders_; }
    /// Every file that was read or looked for.
    const std::vector<std::string>& consulted() const { return consulted_; }

private:
    std::optional<Plugin> load(const std::string& name);

    std::vector<Path> folders_;
    std::map<std::string, std::optional<Plugin>> known_;
    std::vector<std::string> consulted_;
};

/// Whether the text of a manifest in that folder has the name of a Python plugin in it.
bool may_call_python(std::string_view manifest_text, const Path& manifest_folder);

/// The first line of its first comment or docstring.
std::string description_of(const Plugin& plugin);

}  // namespace runner
