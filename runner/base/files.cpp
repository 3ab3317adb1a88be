#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <random>

#include "base/error.hpp"

namespace runner {

Descriptor::~Descriptor() {
    const int cause = errno;
    if (number_ >= 0) close(number_);
    errno = cause;
}

std::optional<std::string> read_file(const Path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return std::nullopt;
    std::string bytes;
    char piece[1 << 16];
    for (;;) {
        const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), piece, sizeof piece));
        if (count < 0) return std::nullopt;
        if (count == 0) return bytes;
        bytes.append(piece, count);
    }
}

AtomicFile::AtomicFile(const Path& path) : path_(path) {
    std::error_code ignored;
    if (std::filesystem::is_other(path, ignored)) {  // A pipe or a device must be written to, not replaced.
        file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
        if (std::filesystem::is_symlink(path, ignored)) path_ = std::filesystem::weakly_canonical(path, ignored);
        std::filesystem::create_directories(path_.parent_path(), ignored);
        temporary_ = path_.parent_path() / fmt::format(".runner-{}-{:08x}.tmp", getpid(), std::random_device()());
        file_ = Descriptor(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    }
    if (!file_) fail();
}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
        if (count < 0) fail();
        bytes.remove_prefix(count);
    }
}

void AtomicFile::commit() {
    file_ = Descriptor();
    if (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0) fail();
    temporary_.clear();
}

void AtomicFile::fail() const {
    throw Error(Code::environment, fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

void write_file(const Path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

std::string file_stamp(const Path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return {};
    return fmt::format("{}:{}:{}:{}.{}", status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec);
}

std::optional<Path> cache_folder() {
    const char* xdg = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    const bool has_xdg = xdg && *xdg;
    if (!has_xdg && !home) return std::nullopt;
    const Path folder = (has_xdg ? Path(xdg) : Path(home) / ".cache") / "runner";
    std::error_code ignored;
    std::filesystem::create_directories(folder.parent_path(), ignored);
    mkdir(folder.c_str(), 0700);
    struct stat status {};
    // The cache holds code that we run, so one that another user controls is not used.
    if (stat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return std::nullopt;
    if ((status.st_mode & 077) != 0 && chmod(folder.c_str(), status.st_mode & 0700) != 0) return std::nullopt;
    return folder;
}

Path install_prefix() { return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path(); }

}  // namespace runner
