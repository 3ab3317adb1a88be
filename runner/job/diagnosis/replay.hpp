#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "device/cpu/cpu_device.hpp"
#include "job/data/workspace.hpp"
#include "job/diagnosis/access_log.hpp"

namespace runner::diagnosis {

/// A plan that has run on some device, loaded again on a CPU device whose accesses are logged. Inputs are fetched from
/// the first device where they are touched, so they are the very same, and a few blocks of a huge job cost little.
/// Calls throw Error if the CPU device cannot do it.
class Replay {
public:
    /// `original` must outlive it, and so must the observers.
    Replay(Workspace& original, const Suspect& suspect, WarpOrder order, Clock::time_point deadline,
           std::vector<check::Observer*> observers = {});
    ~Replay();

    /// A guess at the warp instructions of the whole run, from the first block of each launch. It spoils the buffers.
    double estimate_instructions();
    /// Runs every launch. False if the time ran out, or if a launch could not be finished.
    bool run_all();

    /// The last few different launches of the run, latest first. After several launches, it also gives the buffers
    /// other than the suspect's what the original run left in them. Empty if those are too large.
    std::vector<Call> last_calls();
    /// Runs one block of such a launch, with a fresh log. False if the time has run out.
    bool run_block(const Call& call, std::int64_t block);

    /// Computes the right value of the suspect's element again, with a fresh log. False if its reference can only make
    /// the whole buffer, which it then does if `may_make_all`.
    bool run_reference(const ArraySpec& reference, bool may_make_all);

    AccessLog& log() { return log_; }
    /// Of the suspect's bytes, on the CPU device.
    Address suspect_address() const;
    Bytes suspect_bytes() const;
    /// "thread (0, 0, 0) of block (3, 0, 0)"
    std::string name_thread(const Occurrence& occurrence) const;
    Location locate(const ptx::Site& site) const;

private:
    class ReplayDevice;

    Address address_of(std::size_t buffer) const;
    void copy_from_original(Address to, Address from, std::int64_t bytes);
    Outcome launch(const Call& call, const Sample* sample);
    /// Goes through the run's launches, until `visit` returns false. True if it never did.
    bool for_each_call(const std::function<bool(const Call&)>& visit);

    Workspace& original_;
    const Plan& plan_;
    Suspect suspect_;
    WarpOrder order_;
    Clock::time_point deadline_;
    AccessLog log_;
    std::unique_ptr<CpuDevice> cpu_;
    std::unique_ptr<ReplayDevice> device_;
    UtilityKernels utilities_;
    ArrayStore store_;
    Producer producer_;
    std::optional<Workspace> workspace_;
    std::vector<BufferFacts> buffers_;
    std::vector<Launch> launches_;  ///< Those that the observers have seen, with grids that count blocks.
};

/// The call's grid, in blocks.
Dim3 blocks_of(const Call& call);

}  // namespace runner::diagnosis
