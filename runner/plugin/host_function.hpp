#pragma once

#include <cstdint>
#include <span>

#include "compile/compiler.hpp"
#include "plugin/device/frame.hpp"

namespace runner {

/// Generated host code, loaded into this process.
class HostFunction {
public:
    /// Throws Error (plugin).
    explicit HostFunction(const HostLibrary& library);
    HostFunction(const HostFunction&) = delete;
    HostFunction& operator=(const HostFunction&) = delete;
    ~HostFunction();

    /// An exception from a plugin is returned as a refusal.
    frame::Refusal operator()(std::span<const std::uint64_t> words) const;

private:
    Descriptor image_;
    void* handle_ = nullptr;
    void (*entry_)(const void*) = nullptr;
    frame::Refusal* refusal_ = nullptr;
};

}  // namespace runner
