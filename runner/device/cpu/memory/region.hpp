#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "device/cpu/check/shadow.hpp"
#include "device/cpu/memory/pages.hpp"

namespace runner::cpu {

/// Gives a region its contents a piece at a time, as they are first touched.
class LazyContents {
public:
    using Filler = std::function<void(s64 begin, s64 end)>;

    LazyContents(u64 bytes, Filler filler);

    /// For an access that is aligned, and so lies in one piece.
    void require(u64 offset) {
        if (!filled_.data<bool>()[offset / piece_bytes]) fill_from(offset / piece_bytes, offset / piece_bytes + 1);
    }
    void require(u64 offset, u64 bytes);

private:
    static constexpr u64 piece_bytes = 256;

    void fill_from(u64 piece, u64 least_end);

    u64 bytes_;
    Filler filler_;
    Pages filled_;
};

/// One object in device memory: a buffer, a variable, a shared array, or what malloc gave.
struct Region {
    u64 address = 0;  ///< Generic.
    u64 bytes = 0;
    Pages host;
    std::unique_ptr<LazyContents> lazy;
    std::unique_ptr<Shadow> shadow;  ///< While the checkers watch it.

    Space space = Space::global;
    std::string name;       ///< Mangled, for a variable.
    s64 element_bytes = 0;  ///< 0 if unknown.
    std::vector<s64> shape;
    bool on_heap = false, freed = false;
};

}  // namespace runner::cpu
