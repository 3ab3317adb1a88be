#pragma once

#include <memory>
#include <vector>

#include "job/data/call_builder.hpp"
#include "job/data/launch_checker.hpp"
#include "job/data/loop_control.hpp"

namespace runner {

/// The user's kernels, loaded, with the buffers that they run on.
class Workspace {
public:
    struct Slot {
        std::shared_ptr<DeviceArray> contents;  ///< What the kernels are given.
        /// As before the launch. Null for a poisoned buffer. For an input it is `contents` itself, which spares a copy;
        /// a checksum then tells whether it changed.
        std::shared_ptr<DeviceArray> before;
        Address variable = 0;  ///< For `globals`; `contents` is copied to and from there.

        bool is_input() const { return contents == before; }
    };

    /// Loads the kernels and fills the buffers, ready for the first run.
    explicit Workspace(Producer& producer);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    /// Puts everything as it must be before another run.
    void reset(std::uint32_t with_poison, bool scratch_too = true);
    /// Resets only what a kernel may read, which is enough between timed runs.
    void restore();
    /// Runs all the steps, up to the first that fails. Findings get their step, and the kernel's location if they have
    /// none. One that the manifest allows is marked so, and is no failure. With a `checker`, every launch goes through
    /// it.
    Outcome run(const TimeLimit& limit, bool checkers, const ProgressCallback& progress,
                LaunchChecker* checker = nullptr);
    /// Every launch of a run, in order. Loops have as many rounds as in the last run.
    std::vector<Call> calls();
    /// Brings `globals` back from the module. Call it after a run, before the buffers are read.
    void collect();

    /// Takes the checksums that `changed_inputs` compares with. Call it before anything is launched.
    void checksum_inputs();
    /// The buffers that were inputs and are no longer as they were.
    std::vector<std::size_t> changed_inputs();
    /// Writes into the slack around buffers.
    std::vector<Finding> stray_writes();

    const Slot& slot(std::size_t buffer) const { return slots_[buffer]; }
    std::vector<Address> addresses() const;
    Producer& producer() const { return producer_; }

private:
    void add_slot(std::size_t index);
    std::shared_ptr<DeviceArray> copy_of(Address from, std::int64_t bytes);
    void remember_variables();
    /// Where each buffer is in this round. With `variables`, a global is where the kernels see it.
    std::vector<Address> addresses_at(const RunPosition& position, bool variables = false) const;
    Call call_of(const Step& step, const RunPosition& position);

    Producer& producer_;
    Device& device_;
    const Plan& plan_;
    std::shared_ptr<Module> module_;
    std::vector<Slot> slots_;
    CallBuilder call_builder_{device_, plan_};
    LoopControl loop_control_{producer_};
    /// The module's variables that the manifest does not name, with their first values.
    std::vector<std::pair<Address, std::shared_ptr<DeviceArray>>> variables_;
    bool inputs_in_doubt_ = false;
};

/// The device memory that a job takes beside what the store holds.
struct MemoryNeed {
    std::int64_t inputs = 0, outputs = 0;  ///< The buffers themselves.
    std::int64_t additional = 0;           ///< All that is yet to be allocated, references included.
};

MemoryNeed memory_need(const DataPlan& data_plan, const ArrayStore& store);

}  // namespace runner
