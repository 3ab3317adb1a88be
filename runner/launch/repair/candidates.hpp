#pragma once

#include <string>
#include <vector>

#include "launch/repair/indexing.hpp"
#include "launch/validate.hpp"

namespace runner {

/// A launch that went wrong.
struct Failure {
    const Launch& launch;
    const std::vector<Finding>& findings;
    const std::vector<KernelOnTarget>& on;  ///< With the kernel. A candidate must suit all.
    const Indexing& indexing;

    bool has(Code code) const;
    bool has(Code code, std::string_view space) const;
};

struct Candidate {
    Launch launch;
    std::string change;  ///< "round the grid up"
    bool guess = false;  ///< Worth running, but not worth offering untried.
};

/// Launches that might mend the failure, the likeliest first; none if the kernel itself looks wrong. Each keeps to the
/// targets' limits.
std::vector<Candidate> candidates_for(const Failure& failure);

/// Why elements were left unwritten or wrong, as far as the launch and the pattern tell. With a fix that
/// passed, the kernel is not to blame.
std::string likely_cause(const Failure& failure, const Finding& finding, const std::optional<Fix>& fix);

}  // namespace runner
