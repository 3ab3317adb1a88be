#pragma once

#include "screen/request.hpp"
#include "screen/statement.hpp"

namespace runner::screen {

/// Something that a kernel can access.
struct KernelObject {
    enum class Home {
        table,      ///< A buffer or one of the user's variables. The screen's table has its address and size.
        shared,     ///< At the same offset as in the kernel itself.
        own,        ///< The screen declares it: a parameter, a local array, or a constant that the compiler made.
        workspace,  ///< Of a cooperative launch.
        reserved,   ///< The toolkit's own shared memory, where tiles of several warps wait for each other.
    };

    Home home = Home::table;
    ptx::Space space = ptx::Space::global;
    std::optional<FlatVariable> variable;
    bool may_be_undefined = false;

    // What the kernel's accesses may do to it.
    bool is_read = false, is_written = false;
    bool may_race = false;  ///< They are not all atomics of one size and a wide enough scope.
    int granule = 16;       ///< They all start at multiples of this many bytes.

    bool is_tallied = false;  ///< See ScreenRequest::tallies.

    bool has_cells() const { return is_written && may_race; }
};

/// A flat kernel whose addresses are traced to their objects.
struct TracedKernel {
    FlatKernel flat;
    std::vector<Statement> statements;
    /// The request's buffers, then the flat kernel's variables, then the toolkit's two.
    std::vector<KernelObject> objects;
    std::size_t first_variable = 0;
    std::vector<std::vector<std::size_t>> writers;  ///< For each register, the statements that give it a value.

    std::size_t workspace() const { return objects.size() - 2; }
    std::size_t reserved_shared() const { return objects.size() - 1; }
    /// The literal that an operand is, or that its register always holds.
    std::optional<std::int64_t> constant_in(const ptx::Operand& operand) const;
};

/// Whether its scope takes in every thread that can reach this space.
bool is_atomic_for_all(const Statement& statement, ptx::Space space);

/// A trace is a guess, which the screen tests at each access. So a wrong one stops a thread, and hides nothing.
TracedKernel trace(FlatKernel flat, const ScreenRequest& request);

}  // namespace runner::screen
