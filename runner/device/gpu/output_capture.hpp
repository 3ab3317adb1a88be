#pragma once

#include <string>

#include "base/files.hpp"

namespace runner::gpu {

/// Takes over one of the process's standard streams while it lives. The driver writes device printf to standard
/// output and failed assertions to standard error, and offers no other way to get at them.
class OutputCapture {
public:
    explicit OutputCapture(int stream);
    OutputCapture(const OutputCapture&) = delete;
    OutputCapture& operator=(const OutputCapture&) = delete;
    ~OutputCapture();

    /// At most the first `limit` bytes.
    std::string text(std::size_t limit) const;

private:
    int stream_;
    Descriptor original_, file_;
};

}  // namespace runner::gpu
