#pragma once

#include <memory>

#include "device/cpu/code/addresses.hpp"
#include "device/cpu/code/executable.hpp"
#include "device/cpu/memory/region.hpp"
#include "device/device.hpp"

namespace runner::cpu {

/// The arguments of one launch. Each is also a region, so that an index into one cannot run on into the next.
class Parameters {
public:
    /// Throws Error if the call has another number of them than the kernel.
    Parameters(const Call& call, const Executable& code);

    /// All of them, laid out as the kernel declares them.
    const std::byte* bytes() const { return all_.data(); }
    const u64* words() const { return all_.data<u64>(); }

    /// The one that an address in `parameter_window` is in or near, if any.
    Region* find(u64 address) const {
        const u64 index = parameter_index_of(address);
        return index < regions_.size() ? regions_[index].get() : nullptr;
    }

private:
    Pages all_;
    std::vector<std::unique_ptr<Region>> regions_;
};

}  // namespace runner::cpu
