#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/files.hpp"

namespace runner {

struct FileChange {
    Path path;
    /// A file was closed or moved into place. Otherwise it is being written or is gone, and more may follow.
    bool whole = false;
};

/// Tells of changes to files, by watching their folders, so that a file may be replaced or may not exist yet.
class FileWatcher {
public:
    FileWatcher();

    /// The paths that changes to this file will be told under: its own, and its target's if it is a link.
    /// They are absolute, and stay the same while the file or its folder is gone.
    static std::vector<Path> names_of(const Path& file);
    /// Watches this folder or, until it exists, the nearest above it.
    void watch_folder(const Path& folder);
    /// Tells when a folder above this path is moved or deleted, which the folders below it do not notice.
    void watch_way_to(Path path);
    /// Does not block. If the system lost count, the path is the root.
    std::vector<FileChange> read_changes();
    int descriptor() const { return inotify_.get(); }

private:
    bool add_watch(const Path& folder, std::uint32_t events);

    Descriptor inotify_;
    std::map<int, Path> folders_;
};

}  // namespace runner
