#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "manifest/overrides.hpp"
#include "result/progress.hpp"
#include "result/result.hpp"

namespace runner {

enum class Mode {
    check,  ///< Validate only.
    run,    ///< Verify, with a quick time on a GPU.
    rank,   ///< Verify, then time well enough to compare configurations.
    bench,  ///< Verify, time at length with cold and warm L2 and the copies, verify again.
};

struct Job {
    Path manifest;
    Overrides overrides;
    Mode mode = Mode::run;
    std::optional<std::string> target;
    std::uint64_t seed = 1;
    std::optional<double> timeout_seconds;
    bool sample = true;         ///< Before a GPU run, run a few blocks under the CPU checkers.
    bool propose_fixes = true;  ///< For a rejected or failed launch.
    bool save = true;           ///< Honour `save` keys.
    bool baseline = false;      ///< Mode::bench: also time the CPU baseline.
    /// Mode::rank: stop timing as soon as the kernel is clearly slower than this.
    std::optional<double> time_to_beat_us;
    bool at_length = false;  ///< Mode::rank: take many more samples, for the leaders.
    /// What prepare_job gave for this job, so that the sample is not run again.
    std::optional<Result> prepared;
};

struct DeviceChoice {
    enum class Kind { automatic, gpu, cpu };

    Kind kind = Kind::automatic;
    int gpu = 0;
    int threads = 1;  ///< For the CPU device, and for compiling.
};

/// Does the part of a job that needs no device, for a pool of processes to do ahead of it: warms the compile cache and,
/// if the job is bound for a GPU, runs the sample. Never calls the driver; the architecture is the one last seen.
Result prepare_job(const Job& job, bool for_gpu, const ProgressCallback& progress);

/// Runs jobs on one device, and keeps inputs and references between them. Make it in a child process only.
class JobRunner {
public:
    /// Returns at once; the driver starts on another thread.
    explicit JobRunner(const DeviceChoice& choice);
    ~JobRunner();

    /// Throws nothing: every problem is a finding.
    Result run(const Job& job, const ProgressCallback& progress);
    /// The GPU faulted or hangs. The process must end, and a new one take the next job.
    bool lost() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace runner
