#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace runner {

struct Plugin {
    enum class Kind { element, whole_buffer, host };

    std::string name;
    Kind kind = Kind::element;
    Path file;  ///< For a built-in one, its name among the in-memory headers.
    bool built_in = false;
    std::string text;

    bool is_exact() const;
};

/// Finds plugins for the manifests in one folder.
class PluginSearch {
public:
    explicit PluginSearch(const Path& manifest_folder);

    /// Null if there is none. Throws Error (plugin) if its file cannot be read.
    const Plugin* find(const std::string& name);
    /// The one that wins for each name, by name.
    std::vector<Plugin> all();

    const std::vector<Path>& folders() const { return folders_; }
    /// Every file that was read or looked for.
    const std::vector<std::string>& consulted() const { return consulted_; }

private:
    std::optional<Plugin> load(const std::string& name);

    std::vector<Path> folders_;
    std::map<std::string, std::optional<Plugin>> known_;
    std::vector<std::string> consulted_;
};

/// The first line of its first comment.
std::string description_of(const Plugin& plugin);

}  // namespace runner
