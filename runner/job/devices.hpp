#pragma once

#include <future>

#include "device/gpu/gpu_device.hpp"
#include "device/gpu/gpu_list.hpp"
#include "job/job.hpp"
#include "job/run/execution.hpp"

namespace runner {

/// Call it before a process first compiles for a GPU. It does not start the driver.
void suit_toolkits_to_driver();

/// The GPU and the CPU device of a worker. Each is opened on its first use, and stays open.
class Devices {
public:
    /// Returns at once; the driver starts on another thread.
    explicit Devices(const DeviceChoice& choice);

    /// Whether `gpu` would have to wait for the driver.
    bool driver_is_starting() const;
    /// The GPU that jobs run on, or nothing if they run on the CPU. Throws Error if the chosen one is not there.
    std::optional<Target> gpu() const;
    /// Of the device that jobs run on.
    DeviceLabel label() const;
    bool gpu_is_lost() const { return gpu_session_ && gpu_session_->device->lost(); }
    /// A job has needed the GPU, and it could not be opened.
    bool gpu_is_unavailable() const { return tried_gpu_ && !gpu_session_; }

    /// Has a spare core assemble the verifier for a GPU, beside the job's kernel. It depends on nothing in a job.
    void assemble_verifier_ahead(int architecture);
    /// These throw Error if the device cannot be opened.
    DeviceSession& gpu_session(int architecture);
    DeviceSession& cpu_session();

    /// What to do if the driver is too old for the NVRTC that compiles for this architecture. Else empty.
    std::string version_advice(int architecture) const;

private:
    DeviceChoice choice_;
    std::shared_future<GpuList> gpus_;
    std::shared_future<std::shared_ptr<GpuDevice>> opened_;
    std::future<std::shared_ptr<const Program>> verifier_ahead_;
    std::unique_ptr<DeviceSession> gpu_session_, cpu_session_;
    bool tried_gpu_ = false;
};

}  // namespace runner
