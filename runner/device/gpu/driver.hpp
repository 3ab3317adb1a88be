#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

// cuda.h maps each name to its newest version, and the table follows. This one's newest needs a 12.8 driver.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);  // NOLINT(readability-redundant-declaration)

// All of these are in every driver from 12.0 on.
// clang-format off
#define RUNNER_DRIVER_FUNCTIONS(X) \
    X(cuDriverGetVersion) \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem) \
    X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuCtxGetLimit) X(cuCtxSetLimit) \
    X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemHostGetDevicePointer) \
    X(cuMemHostRegister) X(cuMemHostUnregister) \
    X(cuMemGetAllocationGranularity) X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) \
    X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess) \
    X(cuMemcpyHtoD) X(cuMemcpyDtoH) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemcpy2DUnaligned) \
    X(cuMemsetD8Async) X(cuMemsetD32Async) \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
    X(cuFuncGetAttribute) X(cuFuncSetAttribute) \
    X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
    X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitValue32) \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventElapsedTime) \
    X(cuArrayCreate) X(cuArrayDestroy) X(cuTexObjectCreate) X(cuTexObjectDestroy) X(cuTensorMapEncodeTiled)
// clang-format on

namespace runner::gpu {

/// libcuda, opened at run time so that one binary serves machines with and without it.
struct Driver {
#define RUNNER_DECLARE(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
    RUNNER_DRIVER_FUNCTIONS(RUNNER_DECLARE)
#undef RUNNER_DECLARE
};

/// Sets the environment that the driver reads. Call it before start_driver, while there is only one thread.
void configure_driver();
/// Starts the driver. False if this machine has none, or no visible GPU; throws Error (environment) if it is broken.
bool start_driver();
/// Throws Error (environment) if the library is missing or too old.
const Driver& driver();

/// Set after a fault or a time-out, which no later call in this process can recover from. Destructors then free
/// nothing, since freeing waits for a kernel that may never end.
inline bool context_lost = false;

/// Whether a kernel's own code causes this error. Others that end a kernel come from the hardware or from MPS.
bool is_kernels_fault(CUresult result);

/// "CUDA_ERROR_ILLEGAL_ADDRESS: an illegal memory access was encountered"
std::string describe(CUresult result);
/// What to do about an error of the machine. Empty if that is not known.
std::string advice_on(CUresult result);
/// Throws Error (out-of-memory or environment) unless it is success.
void check_call(CUresult result, std::string_view action);
int attribute(CUdevice device, CUdevice_attribute which);

}  // namespace runner::gpu
