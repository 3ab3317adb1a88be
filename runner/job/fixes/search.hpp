#pragma once

#include "job/fixes/attempt.hpp"
#include "job/fixes/fixes.hpp"

namespace runner {

struct SearchOutcome {
    /// It passed; or it is the likeliest that validates, where nothing can be run or compared.
    std::optional<Attempt> mended;
    /// For a rejected launch that could not be mended: the first legal one that was run.
    std::optional<Attempt> legal_but_failed;
};

/// Depth first: a candidate that fails in a new way, or less, is mended in its turn.
SearchOutcome search_for_fix(const Attempt& original, const Trial& trial);

}  // namespace runner
