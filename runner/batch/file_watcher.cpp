#include "batch/file_watcher.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/file_identity.hpp"

namespace runner {
namespace {

constexpr std::uint32_t whole_events = IN_CLOSE_WRITE | IN_MOVED_TO | IN_Q_OVERFLOW;
// Not IN_ATTRIB: editors set a file's mode before or after they write it, so it tells nothing.
constexpr std::uint32_t watched_events =
    IN_CLOSE_WRITE | IN_MOVED_TO | IN_MOVED_FROM | IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE_SELF;

[[noreturn]] void fail_to_watch() {
    throw Error(Code::environment, fmt::format("cannot watch for changes: {}", std::strerror(errno)), {},
                "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances");
}

}  // namespace

FileWatcher::FileWatcher() : inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
    if (!inotify_) fail_to_watch();
}

std::vector<Path> FileWatcher::names_of(const Path& file) {
    const Path plain = file.has_filename() ? file : file.parent_path();
    const Path own = (resolved_path(plain.parent_path()) / plain.filename()).lexically_normal();
    const Path target = resolved_path(file);
    if (own == target || !own.has_filename()) return {target};
    return {own, target};
}

bool FileWatcher::add_watch(const Path& folder, std::uint32_t events) {
    const int watch = inotify_add_watch(inotify_.get(), folder.c_str(), events | IN_ONLYDIR | IN_MASK_ADD);
    if (watch < 0 && (errno == ENOSPC || errno == ENOMEM)) fail_to_watch();
    if (watch >= 0) folders_[watch] = folder;
    return watch >= 0;
}

void FileWatcher::watch_folder(const Path& folder) {
    if (add_watch(folder, watched_events) || !folder.has_relative_path()) return;
    watch_folder(folder.parent_path());
    add_watch(folder, watched_events);  // It may have been made before the one above was watched.
}

void FileWatcher::watch_way_to(Path path) {
    while (path.has_relative_path()) {
        path = path.parent_path();
        // A deleted folder tells of that itself only once no process is in it, or in one below it.
        add_watch(path, IN_MOVE_SELF | IN_DELETE);
    }
}

std::vector<FileChange> FileWatcher::read_changes() {
    std::vector<FileChange> changes;
    alignas(inotify_event) char events[1 << 14];
    for (ssize_t size = 0; (size = read(inotify_.get(), events, sizeof events)) > 0;) {
        for (const char* next = events; next < events + size;) {
            const auto& event = *reinterpret_cast<const inotify_event*>(next);
            next += sizeof event + event.len;
            Path path = "/";  // The system lost count.
            if (const auto folder = folders_.find(event.wd); folder != folders_.end()) path = folder->second;
            if (event.len > 0) path /= event.name;
            if ((event.mask & IN_IGNORED) != 0) folders_.erase(event.wd);
            changes.push_back({path, (event.mask & whole_events) != 0});
        }
    }
    return changes;
}

}  // namespace runner
