#include "device/gpu/output_capture.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace runner::gpu {

OutputCapture::OutputCapture(int stream)
    : stream_(stream), original_(dup(stream)), file_(memfd_create("device-output", MFD_CLOEXEC)) {
    std::fflush(nullptr);
    dup2(file_.get(), stream_);
}

OutputCapture::~OutputCapture() {
    std::fflush(nullptr);
    dup2(original_.get(), stream_);
}

std::string OutputCapture::text(std::size_t limit) const {
    std::fflush(nullptr);
    std::string text(std::clamp<off_t>(lseek(file_.get(), 0, SEEK_CUR), 0, static_cast<off_t>(limit)), '\0');
    text.resize(std::max<ssize_t>(pread(file_.get(), text.data(), text.size(), 0), 0));
    return text;
}

}  // namespace runner::gpu
