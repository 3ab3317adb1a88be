#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/warp_lanes.hpp"
#include "ptx/module.hpp"

namespace runner::check {

/// What a kernel may do to an object, as far as can be told before it runs.
struct AccessReach {
    int granule = 16;  ///< The smallest access, in bytes.
    bool written = false;
    bool read = false;      ///< By anything but a plain store.
    bool may_race = false;  ///< Some access is no atomic of the device's scope.
    bool polled = false;    ///< By a strong read whose value is used.
    bool gated = false;     ///< By an access that may race with an atomic, and that SiteRole says is gated.

    void add(AccessReach other) {
        granule = std::min(granule, other.granule);
        written = written || other.written;
        read = read || other.read;
        may_race = may_race || other.may_race;
        polled = polled || other.polled;
        gated = gated || other.gated;
    }
};

constexpr u32 most_objects = 1 << 20;

/// A buffer, a variable, a shared or local array, or what malloc gave.
struct MemoryObject {
    u64 address = 0;  ///< Generic. For a local array, its offset in its function's local memory.
    u64 bytes = 0;
    ptx::Space space = ptx::Space::global;
    /// Below `most_objects`. It tells apart the objects in global memory, and those in one block's shared memory.
    /// For a local array, it is the function's place in the module, and for a parameter its own in the list.
    u32 number = 0;
    AccessReach reach;

    std::string name;       ///< Mangled, for a variable. Empty if it has none.
    s64 element_bytes = 0;  ///< 0 if unknown.
    std::vector<s64> shape;
    bool is_aliased = false;  ///< It is passed for several parameters.
    bool on_heap = false;
    bool is_dynamic_shared = false;
    bool is_reserved_shared = false;  ///< The toolkit's own.
};

}  // namespace runner::check
