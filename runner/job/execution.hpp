#pragma once

#include "device/gpu/gpu_device.hpp"
#include "job/data/store.hpp"
#include "job/job.hpp"
#include "job/toolbox.hpp"

namespace runner {

/// An open device, with all that is kept on it between jobs.
struct Bench {
    std::shared_ptr<Device> device;
    std::optional<Target> gpu_target;  ///< Nothing for the CPU.
    Toolbox toolbox;
    Store store;

    GpuDevice* gpu() const { return gpu_target ? static_cast<GpuDevice*>(device.get()) : nullptr; }
};

/// Fills, launches, verifies and times a valid plan, adding to `result`. Returns whether all outputs were compared.
/// `patience` is for the user's kernels. Throws Error.
bool execute(Bench& bench, RecipeBook& book, const Job& job, const Patience& patience, bool timed, Result& result);

}  // namespace runner
