#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/files.hpp"

namespace runner {

/// Tells of changes to files, by watching their folders, so that a file may be replaced or may not exist yet.
class FileWatcher {
public:
    struct Change {
        Path path;
        /// A file was closed or moved into place. Otherwise it is being written or is gone, and more may follow.
        bool whole = false;
    };

    FileWatcher();

    /// The paths that changes to this file will be told under: its own, and its target's if it is a link.
    static std::vector<Path> names_of(const Path& file);
    /// Watches this folder or, until it exists, the nearest above it.
    void watch_folder(Path folder);
    /// Does not block. If the system lost count, the path is the root.
    std::vector<Change> read_changes();
    int descriptor() const { return inotify_.get(); }

private:
    Descriptor inotify_;
    std::map<int, Path> folders_;
};

}  // namespace runner
