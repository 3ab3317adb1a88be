#pragma once

#include <optional>

#include "base/process.hpp"
#include "job/job.hpp"

namespace runner {

struct WorkerRole {
    std::optional<DeviceChoice> device;  ///< Without one, the worker only prepares jobs that are bound for a GPU.
    bool lists_gpus = false;
    bool is_scout = false;  ///< It has no device, and leaves a job's screens in the compile cache.
};

/// The first byte of what a worker sends.
enum class Reply : char {
    gpus = 'G',  ///< Their Targets, packed.
    progress = 'P',
    preparation = 'A',  ///< From a worker without a device.
    scouted = 'S',
    result = 'R',
    last_result = 'L',         ///< The device is lost with it.
    result_without_gpu = 'U',  ///< The GPU could not be opened.
};

/// The child's side of a WorkerProcess: answers each job on the channel. All that it prints goes to `output`.
void serve_jobs(const WorkerRole& role, Channel& parent, int output);

}  // namespace runner
