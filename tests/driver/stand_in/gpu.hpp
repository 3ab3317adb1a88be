#pragma once

#include <cuda.h>

#include <map>

#include "cubin.hpp"
#include "device/cpu/cpu_device.hpp"
#include "launch/target.hpp"
#include "ptx/facts.hpp"
#include "stream.hpp"

// The types behind the Driver API's handles.

struct CUfunc_st {
    runner::Module* module = nullptr;
    std::string symbol;
    runner::ptx::KernelFacts facts;
    std::vector<std::int64_t> parameter_bytes;
    std::int64_t most_dynamic_shared = 0;
    bool allows_large_clusters = false;
};

struct CUmod_st {
    std::unique_ptr<runner::Module> loaded;
    std::map<std::string, CUfunc_st> kernels;
};

namespace runner::stand_in {

constexpr std::size_t page_bytes = 64 << 10;

/// One GPU and its primary context. Calls that return a result give the driver's own. Only one thread may use the CPU
/// device, so those that need it wait for the stream, unless they are meant to be queued.
class Gpu {
public:
    explicit Gpu(Target target);

    const Target& target() const { return target_; }
    Stream& stream() { return stream_; }
    /// Nothing for one that the stand-in does not know.
    std::optional<int> attribute(CUdevice_attribute which) const;
    std::int64_t free_bytes() const { return target_.memory_bytes - used_bytes_; }

    CUresult allocate(CUdeviceptr& address, std::size_t bytes);
    CUresult free(CUdeviceptr address);

    // Virtual memory. A handle to physical memory is its size.
    CUresult reserve(CUdeviceptr& address, std::size_t bytes);
    CUresult unreserve(CUdeviceptr address);
    CUresult map(CUdeviceptr address, std::size_t bytes);
    CUresult unmap(CUdeviceptr address, std::size_t bytes);

    CUresult load(CUmodule& module, const Image& image);
    /// Checks the launch, and queues it. `fault` is what it is to end in without running, if not CUDA_SUCCESS.
    CUresult launch(const CUfunc_st& kernel, Launch launch, void** arguments, CUresult fault);
    /// Queues work on memory, which takes the time of moving so many bytes.
    CUresult transfer(std::size_t bytes, const std::function<void(Device&)>& work);

    /// The time of the stream's work so far. Only that work may read or change it.
    double microseconds = 0;

private:
    CUresult check_launch(const CUfunc_st& kernel, const Launch& launch) const;
    CUresult run(const Call& call);

    Target target_;
    WarpOrder order_ = WarpOrder::rising;
    std::unique_ptr<CpuDevice> cpu_ = open_cpu(1);
    std::map<CUdeviceptr, std::unique_ptr<Memory>> allocations_, reservations_;
    std::map<CUdeviceptr, std::size_t> mappings_;
    std::int64_t used_bytes_ = 0;
    bool touched_unmapped_ = false;
    Stream stream_;
};

}  // namespace runner::stand_in
