// The Driver API's functions. cuda.h gives them C linkage and their versioned names.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "cubin.hpp"
#include "gpu.hpp"
#include "script.hpp"

#undef cuEventElapsedTime                                          // The runner asks for the first version.
extern "C" CUresult cuEventElapsedTime(float*, CUevent, CUevent);  // NOLINT(readability-redundant-declaration)

struct CUevent_st {
    std::shared_ptr<std::atomic<double>>
        microseconds;  ///< Null until it is recorded, then -1 until the stream gets there.
};

struct CUarray_st {
    CUdeviceptr memory = 0;
};

using namespace runner;
using namespace runner::stand_in;

namespace {

std::atomic<pid_t> started_in = 0;
auto& gpus = *new std::deque<Gpu>;  // Never destroyed, since their streams' threads go on.
thread_local int current = -1;

Gpu& gpu() { return gpus[current]; }

CUresult obey_script(std::string_view call, std::string_view subject = {}) {
    const CUresult result = scripted_result(call, subject, current);
    if (result == hang) sleep_for_ever();
    if (current >= 0 && name_of_result(result)->is_sticky) {
        gpu().stream().enqueue([result] { return result; });
        gpu().stream().synchronize();
    }
    return result;
}

CUresult device_state(CUdevice device) {
    if (started_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < std::ssize(gpus) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult context_state() {
    if (started_in != getpid()) return CUDA_ERROR_NOT_INITIALIZED;
    return current < 0 ? CUDA_ERROR_INVALID_CONTEXT : gpu().stream().fault();
}

/// False if another process has the GPU. The claim lasts until this one is gone.
bool claim(CUdevice device) {
    const std::string log = setting("STAND_IN_LOG", "");
    if (log.empty()) give_up("an exclusive GPU needs STAND_IN_LOG, beside which its lock lies");
    const int file = open((log + ".gpu" + std::to_string(device)).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return lockf(file, F_TLOCK, 0) == 0;
}

#define TRY(step) \
    if (const CUresult failure = (step)) return failure
/// Each function begins with one of these, by what it needs. The optional argument is its subject.
#define NEEDS_DEVICE(device)    \
    TRY(obey_script(__func__)); \
    TRY(device_state(device))
#define NEEDS_CONTEXT(...)                                 \
    TRY(obey_script(__func__ __VA_OPT__(, ) __VA_ARGS__)); \
    TRY(context_state())

CUresult launch_kernel(std::string_view call, CUfunction kernel, const Launch& launch, void** arguments) {
    const CUresult scripted = scripted_result(call, kernel->symbol, current);
    TRY(context_state());
    const bool comes_later = scripted == hang || name_of_result(scripted)->is_sticky;
    if (scripted != CUDA_SUCCESS && !comes_later) return scripted;
    return gpu().launch(*kernel, launch, arguments, scripted);
}

CUresult queue_write(CUdeviceptr to, const void* from, std::size_t bytes) {
    return gpu().transfer(bytes, [=](Device& device) {
        device.write(to, {static_cast<const std::byte*>(from), bytes});
    });
}

CUresult queue_read(void* to, CUdeviceptr from, std::size_t bytes) {
    return gpu().transfer(bytes, [=](Device& device) { device.read({static_cast<std::byte*>(to), bytes}, from); });
}

CUresult queue_copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
    return gpu().transfer(bytes, [=](Device& device) { device.copy(to, from, static_cast<std::int64_t>(bytes)); });
}

CUresult queue_fill(CUdeviceptr to, std::size_t bytes, std::uint32_t pattern) {
    return gpu().transfer(bytes, [=](Device& device) { device.fill(to, static_cast<std::int64_t>(bytes), pattern); });
}

}  // namespace

// The driver and its devices

CUresult cuInit(unsigned) {
    TRY(obey_script(__func__));
    static std::once_flag once;
    std::call_once(once, [] {
        for (const std::string& name : list_setting("STAND_IN_GPUS", "h100")) gpus.emplace_back(find_target(name));
        started_in = getpid();
    });
    return gpus.empty() ? CUDA_ERROR_NO_DEVICE : device_state(0);
}

CUresult cuGetErrorName(CUresult result, const char** name) {
    const ResultName* known = name_of_result(result);
    *name = known ? known->name : nullptr;
    return known ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult, const char** text) {
    *text = "from the stand-in driver";
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = std::stoi(setting("STAND_IN_VERSION", "13000"));
    return obey_script(__func__);
}

CUresult cuDeviceGetCount(int* count) {
    NEEDS_DEVICE(0);
    *count = static_cast<int>(gpus.size());
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
    NEEDS_DEVICE(index);
    *device = index;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
    NEEDS_DEVICE(device);
    std::snprintf(name, room, "%s", gpus[device].target().name.c_str());
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
    NEEDS_DEVICE(device);
    const std::optional<int> known = gpus[device].attribute(which);
    if (!known) give_up("it lacks the device attribute " + std::to_string(which));
    *value = *known;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
    NEEDS_DEVICE(device);
    *bytes = gpus[device].target().memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
    NEEDS_DEVICE(device);
    const bool is_exclusive =
        gpus[device].attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    if (is_exclusive && !claim(device)) return CUDA_ERROR_DEVICE_UNAVAILABLE;
    *context = reinterpret_cast<CUcontext>(&gpus[device]);
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    NEEDS_DEVICE(0);
    current = -1;
    for (int index = 0; index < std::ssize(gpus); ++index)
        if (reinterpret_cast<CUcontext>(&gpus[index]) == context) current = index;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit) {
    NEEDS_CONTEXT();
    *value = 1024;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(CUlimit, std::size_t value) {
    NEEDS_CONTEXT(std::to_string(value));
    return CUDA_SUCCESS;
}

// Memory

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
    NEEDS_CONTEXT();
    *free = gpu().free_bytes();
    *total = gpu().target().memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
    NEEDS_CONTEXT(std::to_string(bytes));
    return gpu().allocate(*address, bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
    NEEDS_CONTEXT();
    return gpu().free(address);
}

CUresult cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
    NEEDS_CONTEXT(std::to_string(bytes));
    *memory = std::calloc(bytes, 1);
    return *memory ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFreeHost(void* memory) {
    NEEDS_CONTEXT();
    TRY(gpu().stream().synchronize());
    std::free(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void*, std::size_t bytes, unsigned) {
    NEEDS_CONTEXT(std::to_string(bytes));
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void*) {
    NEEDS_CONTEXT();
    return CUDA_SUCCESS;
}

// Only cuStreamWaitValue32 can use this address.
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned) {
    NEEDS_CONTEXT();
    *address = reinterpret_cast<CUdeviceptr>(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags) {
    NEEDS_DEVICE(properties->location.id);
    *bytes = page_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t, CUdeviceptr, unsigned long long) {
    NEEDS_CONTEXT(std::to_string(bytes));
    return gpu().reserve(*address, bytes);
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t) {
    NEEDS_CONTEXT();
    return gpu().unreserve(address);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long) {
    NEEDS_CONTEXT(std::to_string(bytes));
    if (bytes == 0 || bytes % page_bytes != 0 || properties->location.id != current) return CUDA_ERROR_INVALID_VALUE;
    if (static_cast<std::int64_t>(bytes) > gpu().free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle) {
    NEEDS_CONTEXT();
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t, CUmemGenericAllocationHandle handle,
                  unsigned long long) {
    NEEDS_CONTEXT(std::to_string(bytes));
    return handle == bytes ? gpu().map(address, bytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes) {
    NEEDS_CONTEXT(std::to_string(bytes));
    return gpu().unmap(address, bytes);
}

CUresult cuMemSetAccess(CUdeviceptr, std::size_t, const CUmemAccessDesc* access, std::size_t) {
    NEEDS_CONTEXT();
    return access->location.id == current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
    NEEDS_CONTEXT();
    TRY(queue_write(to, from, bytes));
    return gpu().stream().synchronize();
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
    NEEDS_CONTEXT();
    TRY(queue_read(to, from, bytes));
    return gpu().stream().synchronize();
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream) {
    NEEDS_CONTEXT();
    return queue_write(to, from, bytes);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream) {
    NEEDS_CONTEXT();
    return queue_read(to, from, bytes);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream) {
    NEEDS_CONTEXT();
    return queue_copy(to, from, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream) {
    NEEDS_CONTEXT();
    return queue_fill(to, count, value * 0x01010101U);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream) {
    NEEDS_CONTEXT();
    return to % 4 == 0 ? queue_fill(to, 4 * count, value) : CUDA_ERROR_INVALID_VALUE;
}

// Modules and launches

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    NEEDS_CONTEXT();
    return gpu().load(*module, read_image(image));
}

CUresult cuModuleUnload(CUmodule module) {
    NEEDS_CONTEXT();
    TRY(gpu().stream().synchronize());
    delete module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule module, const char* symbol) {
    NEEDS_CONTEXT(symbol);
    if (!module->kernels.contains(symbol)) return CUDA_ERROR_NOT_FOUND;
    *kernel = &module->kernels[symbol];
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char* symbol) try {
    NEEDS_CONTEXT(symbol);
    const auto variable = module->loaded->variable(symbol);
    *address = variable.address;
    *bytes = variable.bytes;
    return CUDA_SUCCESS;
} catch (const Error&) {
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction kernel) {
    NEEDS_CONTEXT(kernel->symbol);
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        *value = static_cast<int>(kernel->most_dynamic_shared);
    else if (which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
        *value = static_cast<int>(kernel->facts.static_shared_bytes);
    else if (which == CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH)
        *value = static_cast<int>(kernel->facts.required_cluster.value_or(Dim3{0}).x);
    else
        give_up("it lacks the function attribute " + std::to_string(which));
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute which, int value) {
    NEEDS_CONTEXT(kernel->symbol);
    if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        kernel->allows_large_clusters = value != 0;
        return CUDA_SUCCESS;
    }
    if (which != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        give_up("it lacks the function attribute " + std::to_string(which));
    if (kernel->facts.static_shared_bytes + value > gpu().target().shared_per_block_optin)
        return CUDA_ERROR_INVALID_VALUE;
    kernel->most_dynamic_shared = value;
    return CUDA_SUCCESS;
}

// It would have to use the runner's own sums, which only a real driver can confirm.
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int*, CUfunction, int, std::size_t) {
    NEEDS_CONTEXT();
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream, void** arguments, void**) {
    return launch_kernel(__func__, kernel, {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes},
                         arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments, void**) {
    Launch launch{{config->gridDimX, config->gridDimY, config->gridDimZ},
                  {config->blockDimX, config->blockDimY, config->blockDimZ},
                  config->sharedMemBytes};
    for (const CUlaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
        const auto& cluster = attribute.value.clusterDim;
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            launch.cluster = Dim3{cluster.x, cluster.y, cluster.z};
        if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) launch.cooperative = attribute.value.cooperative != 0;
    }
    return launch_kernel(__func__, kernel, launch, arguments);
}

// The stream and its events

CUresult cuStreamQuery(CUstream) {
    NEEDS_CONTEXT();
    return gpu().stream().query();
}

CUresult cuStreamSynchronize(CUstream) {
    NEEDS_CONTEXT();
    return gpu().stream().synchronize();
}

CUresult cuStreamWaitValue32(CUstream, CUdeviceptr address, cuuint32_t value, unsigned) {
    NEEDS_CONTEXT();
    gpu().stream().enqueue([=] {
        const std::atomic_ref word(*reinterpret_cast<cuuint32_t*>(address));  // NOLINT(performance-no-int-to-ptr)
        while (word < value) std::this_thread::sleep_for(std::chrono::microseconds(20));
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
    NEEDS_CONTEXT();
    *event = new CUevent_st;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
    NEEDS_CONTEXT();
    delete event;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream) {
    NEEDS_CONTEXT();
    event->microseconds = std::make_shared<std::atomic<double>>(-1);
    gpu().stream().enqueue([time = event->microseconds, &clock = gpu().microseconds] {
        *time = ++clock;  // As on a GPU, an event itself takes time.
        return CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
    NEEDS_CONTEXT();
    if (!start->microseconds || !stop->microseconds) return CUDA_ERROR_INVALID_HANDLE;
    if (*start->microseconds < 0 || *stop->microseconds < 0) return CUDA_ERROR_NOT_READY;
    *milliseconds = static_cast<float>((*stop->microseconds - *start->microseconds) / 1e3);
    return CUDA_SUCCESS;
}

// Textures

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
    NEEDS_CONTEXT();
    constexpr std::size_t widest = 131072, tallest = 65536, largest_element = 16;
    if (shape->Width == 0 || shape->Width > widest || shape->Height > tallest) return CUDA_ERROR_INVALID_VALUE;
    CUdeviceptr memory = 0;
    TRY(gpu().allocate(memory, shape->Width * std::max<std::size_t>(shape->Height, 1) * largest_element));
    *array = new CUarray_st{memory};
    return CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray array) {
    NEEDS_CONTEXT();
    return gpu().free(std::unique_ptr<CUarray_st>(array)->memory);
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) {
    NEEDS_CONTEXT();
    if (copy->dstMemoryType != CU_MEMORYTYPE_ARRAY || copy->srcMemoryType != CU_MEMORYTYPE_DEVICE ||
        copy->srcPitch != copy->WidthInBytes)
        give_up("it copies only whole rows from device memory to an array");
    return queue_copy(copy->dstArray->memory, copy->srcDevice, copy->WidthInBytes * copy->Height);
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC*,
                           const CUDA_RESOURCE_VIEW_DESC*) {
    const bool is_array = resource->resType == CU_RESOURCE_TYPE_ARRAY;
    NEEDS_CONTEXT(is_array ? "array" : "linear");
    *texture = is_array ? resource->res.array.hArray->memory : resource->res.linear.devPtr;
    return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t axes, void* data,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t*, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
    NEEDS_CONTEXT();
    using enum Scalar;
    constexpr Scalar scalars[] = {u8, u16, u32, i32, u64, i64, f16, f32, f64, bf16};
    constexpr std::uint8_t swizzles[] = {0, 32, 64, 128};
    TensorMap map{.data = reinterpret_cast<std::uint64_t>(data),
                  .axes = static_cast<std::uint8_t>(axes),
                  .swizzle_bytes = swizzles[swizzle],
                  .scalar = scalars[type]};
    map.strides[0] = facts_of(map.scalar).bytes;
    std::copy_n(strides, axes - 1, map.strides.begin() + 1);
    std::copy_n(extents, axes, map.extents.begin());
    std::copy_n(box, axes, map.box.begin());
    *encoded = {};
    std::memcpy(static_cast<void*>(encoded), &map, sizeof map);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject) {
    NEEDS_CONTEXT();
    return CUDA_SUCCESS;
}
