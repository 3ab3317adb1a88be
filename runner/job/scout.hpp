#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "job/job.hpp"
#include "job/plan/plan.hpp"

namespace runner {

/// Puts a job's screens into the compile cache, while a worker still compiles its kernels. A screen needs only the PTX,
/// which NVRTC gives only after it has made the cubin too. So a scout compiles the source again, and stops at the PTX.
/// No verdict rests on it: a screen's key is its whole text, and the worker makes any that it does not find.
class Scout {
public:
    /// For a job that wants screens, and whose `gpu` is known.
    void run_ahead_of(const Job& job, const ProgressCallback& progress);

private:
    void assemble_screens(const Path& manifest, Plan plan);

    /// By manifest and symbol, from the last cubin. A screen is assembled for them, and few edits change them by much.
    std::map<std::pair<Path, std::string>, std::optional<int>> registers_;
};

}  // namespace runner
