#pragma once

#include "device/cpu/loaded_module.hpp"

namespace runner::cpu {

/// Sets the checkers to watch global memory for the length of one launch.
class Watch {
public:
    Watch(Grid& grid, const LoadedModule& module, const Supervision& supervision);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    /// What the records take if the kernel touches all that it may write.
    s64 record_bytes() const;
    /// Keeps a copy of all that the kernel may write, unless that is too much. False if it is.
    bool save();
    void restore() const;

private:
    struct Saved {
        Region* region;
        Bytes contents, defined;
    };

    void watch(Region& region, Reach reach);

    Grid& grid_;
    std::vector<Region*> watched_;
    std::vector<Saved> saved_;
};

/// For a block that malloc has just given.
void watch_heap_block(const Grid& grid, Region& block);
/// After a sample that left blocks out: keeps only what a full run would raise too.
void drop_unproven(FindingLog& log, const AddressSpace& memory);

}  // namespace runner::cpu
