#pragma once

#include <cstddef>
#include <vector>

#include "launch/repair/polynomial.hpp"
#include "ptx/module.hpp"

namespace runner {

/// What a kernel is called with.
struct KernelArguments {
    struct Pointer {
        std::size_t argument = 0;
        std::int64_t offset = 0;  ///< Within the argument.
        std::int64_t buffer_bytes = 0;
    };

    std::vector<std::vector<std::byte>> values;
    std::vector<Pointer> pointers;
};

/// A place where the kernel holds an index against an end.
struct IndexUse {
    enum class Kind {
        guard,     ///< i < n
        equality,  ///< blockDim.x == 256
        load,
        store,
        shared,  ///< An access to a static __shared__ array.
        stride,  ///< i += blockDim.x; `excess` is then the step.
    };

    Kind kind = Kind::guard;
    Polynomial excess;  ///< The index minus its end, in bytes for an access.

    bool operator==(const IndexUse&) const = default;
};

/// Follows the integer arithmetic once from top to bottom, as the first turn of every loop would, and drops what it
/// cannot follow. The result is evidence of which launch the author meant, and is proof of nothing.
std::vector<IndexUse> trace_indices(const ptx::Module& module, const ptx::Function& kernel,
                                    const KernelArguments& arguments);

}  // namespace runner
