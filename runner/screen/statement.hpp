#pragma once

#include "ptx/semantics.hpp"
#include "screen/flat_kernel.hpp"

namespace runner::screen {

/// The objects that a value may point into.
struct Origin {
    std::vector<std::size_t> objects;  ///< In rising order.
    bool is_untraced = false;          ///< It may point into any other too, as a pointer that was loaded does.

    bool operator==(const Origin&) const = default;
};

/// What one operand of an instruction accesses.
struct Access {
    enum class Shape {
        plain,
        tile_row,  ///< Of ldmatrix or stmatrix. Only the first `lines` lanes give one.
        fragment,  ///< Of wmma: `lines` rows or columns, a stride apart.
        sized,     ///< Of a copy. It may be empty.
        box,       ///< Through a tensor map.
        opaque,    ///< An mbarrier, a tile of a box, or a matrix of wgmma. Only the CPU device works out its extent.
    };
    /// How its address is checked.
    enum class Route {
        traced,     ///< Against its one object.
        looked_up,  ///< Against each object in global memory.
        hashed,     ///< It is somewhere in shared memory, and goes into the block's fingerprint.
        generic,    ///< By one of the last two, as the address turns out.
        unknown,    ///< It cannot be.
        unchecked,  ///< It is the driver's or the toolkit's.
    };

    std::size_t operand = 0;
    ptx::Space space = ptx::Space::generic;
    bool reads = false, writes = false;
    Shape shape = Shape::plain;
    int bytes = 0;  ///< At most, for each lane.
    int alignment = 1;
    int lines = 0;
    std::optional<ptx::Operand> amount;  ///< A fragment's stride, a copy's size, or a predicate that makes it empty.

    Route route = Route::unknown;
    std::vector<std::size_t> objects;  ///< All that it may touch.
};

/// An instruction of a flat kernel, with what it reads and writes.
struct Statement {
    ptx::Instruction instruction;
    ptx::Semantics meaning;
    std::vector<std::size_t> results, sources;  ///< Registers. The carry flag counts as the one after the last.
    std::vector<Access> accesses;
    /// The operands that decide what it does to shared memory, or with whom it synchronises.
    std::vector<ptx::Operand> hashed;
    std::optional<ptx::Operand> lane_mask;   ///< If the lanes of a warp run it together.
    std::optional<ptx::Operand> divisor;     ///< If it may be 0.
    std::optional<ptx::Operand> unset_mark;  ///< If it tests one.

    /// Whether the screen has a check for it, or hashes it.
    bool is_checked() const;
    /// Whether it orders memory, or waits.
    bool synchronises() const;
    /// Whether it is __syncthreads() or one of its kin.
    bool meets_whole_block() const;
    bool is_warpgroup_product() const;
};

/// Leaves the routes of accesses open. Throws Refusal for an instruction that is not known.
std::vector<Statement> statements_of(const FlatKernel& kernel);

/// Adds the registers that an operand names.
void add_registers(const ptx::Operand& operand, std::vector<std::size_t>& registers);

}  // namespace runner::screen
