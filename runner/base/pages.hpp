#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace runner {

/// Zeroed host memory, 64-byte aligned. A large amount costs nothing until it is touched.
class Pages {
public:
    enum class Use { dense, sparse };

    Pages() = default;
    /// Throws Error (out-of-memory).
    explicit Pages(std::size_t bytes, Use use = Use::dense);

    template <class T = std::byte>
    T* data() const {
        return static_cast<T*>(memory_.get());
    }
    explicit operator bool() const { return memory_ != nullptr; }

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(void* memory) const;
    };

    std::unique_ptr<void, Unmap> memory_{nullptr, Unmap{0}};
};

/// What the system can give without swapping, within this process's control group.
std::int64_t available_host_bytes();

}  // namespace runner
