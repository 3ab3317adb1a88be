#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/repair/index_trace.hpp"
#include "ptx/facts.hpp"

namespace runner {

/// What a kernel's index arithmetic says about the launch that it was written for.
class Indexing {
public:
    Indexing(std::vector<IndexUse> uses, ptx::KernelFacts facts) : uses_(std::move(uses)), facts_(std::move(facts)) {}

    /// How far the blocks along one axis must go.
    struct Reach {
        double step = 0, end = 0;  ///< For each block, and in all.
        bool guarded = false;      ///< From a test such as i < n, and in its units. Otherwise in bytes.

        std::int64_t blocks() const;
    };
    /// By the guards, else by the buffers that are written, else by those that are read.
    std::optional<Reach> reach(int axis, const Launch& launch) const;

    /// Grids that just reach the end of the data with this launch's block, the likeliest first. An axis that nothing
    /// is known about stays as it is.
    std::vector<Dim3> grids_for(const Launch& launch) const;
    /// The grid with which another block goes as far as this launch does.
    Dim3 same_reach(const Launch& launch, const Dim3& block) const;

    /// Extents of the block that the kernel takes for granted, such as the 16 of blockIdx.x * 16 + threadIdx.x. Where
    /// a thread does several elements of a tile, the extent that leaves room for them comes first.
    std::vector<std::int64_t> tile_extents(int axis) const;
    /// The extent that the first static shared array indexed by the thread has room for.
    std::optional<std::int64_t> shared_extent(int axis) const;
    /// The extent that a test of the thread index alone asks for, such as threadIdx.x < columns.
    std::optional<std::int64_t> guarded_extent(int axis) const;

    /// Whether a loop steps an index forward by one of these variables.
    bool loops_by(Variables sizes) const;

    /// A mistake in the index itself, which a launch could hide but not mend.
    std::optional<std::string> flaw() const;

private:
    std::optional<Reach> reach_by(IndexUse::Kind kind, int axis, const Launch& launch) const;

    std::vector<IndexUse> uses_;
    ptx::KernelFacts facts_;
};

}  // namespace runner
