#include "batch/file_watcher.hpp"

#include <fmt/core.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"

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
    std::error_code ignored;
    const Path whole = std::filesystem::absolute(file, ignored);
    const Path own = std::filesystem::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
    if (!std::filesystem::is_symlink(own, ignored)) return {own};
    return {own, std::filesystem::weakly_canonical(own, ignored)};
}

void FileWatcher::watch_folder(Path folder) {
    for (;; folder = folder.parent_path()) {
        const int watch = inotify_add_watch(inotify_.get(), folder.c_str(), watched_events | IN_ONLYDIR);
        if (watch >= 0) {
            folders_[watch] = folder;
            return;
        }
        if (errno == ENOSPC || errno == ENOMEM) fail_to_watch();
        if (!folder.has_relative_path()) return;
    }
}

std::vector<FileWatcher::Change> FileWatcher::read_changes() {
    std::vector<Change> changes;
    alignas(inotify_event) char events[1 << 14];
    for (ssize_t size = 0; (size = read(inotify_.get(), events, sizeof events)) > 0;) {
        for (const char* next = events; next < events + size;) {
            const auto& event = *reinterpret_cast<const inotify_event*>(next);
            next += sizeof event + event.len;
            const auto folder = folders_.find(event.wd);
            const Path path = folder == folders_.end() ? "/"
                              : event.len > 0          ? folder->second / event.name
                                                       : folder->second;
            if ((event.mask & IN_IGNORED) != 0) folders_.erase(event.wd);
            changes.push_back({path, (event.mask & whole_events) != 0});
        }
    }
    return changes;
}

}  // namespace runner
