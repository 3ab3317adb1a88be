#include "device/gpu/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "base/error.hpp"
#include "device/gpu/gpu_list.hpp"

namespace runner {
namespace {

// Errors that older headers have no name for.
constexpr int contained = 226, tensor_memory_leak = 721;

struct Library {
    void* handle = nullptr;
    std::string failure;
};

const Library& library() {
    static const Library opened = [] {
        void* handle = dlopen("libcuda.so.1", RTLD_NOW);
        return Library{handle, handle ? "" : dlerror()};
    }();
    return opened;
}

[[noreturn]] void fail_as_broken(std::string_view cause) {
    throw Error(Code::environment, fmt::format("the CUDA driver is installed but does not work: {}", cause), {},
                "see what `nvidia-smi` says, or run on the CPU with --device cpu");
}

void* symbol(const char* name) {
    void* address = dlsym(library().handle, name);
    if (!address)
        throw Error(Code::environment, fmt::format("the CUDA driver is too old: it has no {}", name), {},
                    "install NVIDIA driver 525 or newer, or run on the CPU with --device cpu");
    return address;
}

}  // namespace

bool driver_installed() {
    return !library().failure.starts_with("libcuda.so.1: cannot open shared object file: No such");
}

std::optional<int> installed_driver_version() {
    void* const ask = library().handle ? dlsym(library().handle, "cuDriverGetVersion") : nullptr;
    int version = 0;
    if (!ask || reinterpret_cast<decltype(&cuDriverGetVersion)>(ask)(&version) != CUDA_SUCCESS) return std::nullopt;
    return version;
}

namespace gpu {

const Driver& driver() {
    static const Driver table = [] {
        if (!library().handle) fail_as_broken(library().failure);
        Driver found;
#define RUNNER_QUOTE(name) #name
#define RUNNER_LOAD(name) found.name = reinterpret_cast<decltype(found.name)>(symbol(RUNNER_QUOTE(name)));
        RUNNER_DRIVER_FUNCTIONS(RUNNER_LOAD)
        return found;
    }();
    return table;
}

void configure_driver() {
    // We use one stream, and with one connection a context is made in half the time.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    // A blocking launch could be neither timed nor timed out.
    unsetenv("CUDA_LAUNCH_BLOCKING");
}

bool start_driver() {
    if (!driver_installed()) return false;
    if (!library().handle) fail_as_broken(library().failure);
    const CUresult result = reinterpret_cast<decltype(&cuInit)>(symbol("cuInit"))(0);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) return false;
    if (result != CUDA_SUCCESS) fail_as_broken(describe(result));
    return true;
}

std::string describe(CUresult result) {
    const auto text_from = [&](const char* function) {
        const char* text = nullptr;
        if (void* address = dlsym(library().handle, function))
            reinterpret_cast<decltype(&cuGetErrorName)>(address)(result, &text);
        return text;
    };
    const char *name = text_from("cuGetErrorName"), *text = text_from("cuGetErrorString");
    return name && text ? fmt::format("{}: {}", name, text) : fmt::format("error {}", static_cast<int>(result));
}

bool is_kernels_fault(CUresult result) {
    switch (static_cast<int>(result)) {
        case CUDA_ERROR_ILLEGAL_ADDRESS:
        case CUDA_ERROR_ASSERT:
        case CUDA_ERROR_HARDWARE_STACK_ERROR:
        case CUDA_ERROR_ILLEGAL_INSTRUCTION:
        case CUDA_ERROR_MISALIGNED_ADDRESS:
        case CUDA_ERROR_INVALID_ADDRESS_SPACE:
        case CUDA_ERROR_INVALID_PC:
        case CUDA_ERROR_LAUNCH_FAILED:
        case tensor_memory_leak: return true;
        default: return false;
    }
}

std::string advice_on(CUresult result) {
    switch (static_cast<int>(result)) {
        case CUDA_ERROR_ECC_UNCORRECTABLE:
        case CUDA_ERROR_NVLINK_UNCORRECTABLE:
        case contained: return "the hardware reports an error: see `nvidia-smi -q`, or use another GPU";
        case CUDA_ERROR_MPS_CONNECTION_FAILED:
        case CUDA_ERROR_MPS_RPC_FAILURE:
        case CUDA_ERROR_MPS_SERVER_NOT_READY:
        case CUDA_ERROR_MPS_MAX_CLIENTS_REACHED:
        case CUDA_ERROR_MPS_MAX_CONNECTIONS_REACHED:
        case CUDA_ERROR_MPS_CLIENT_TERMINATED: return "the GPU is shared through MPS: see the log of its server";
        case CUDA_ERROR_DEVICE_UNAVAILABLE:
            return "`nvidia-smi` shows the GPU's compute mode, and who is using it; --device gpu:N picks another";
        default: return "";
    }
}

/// These can come from any call, and every later one gives them again.
static bool spoils_context(CUresult result) {
    return is_kernels_fault(result) || result == CUDA_ERROR_LAUNCH_TIMEOUT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
           result == CUDA_ERROR_NVLINK_UNCORRECTABLE || result == contained || result == CUDA_ERROR_MPS_RPC_FAILURE ||
           result == CUDA_ERROR_MPS_CLIENT_TERMINATED;
}

void check_call(CUresult result, std::string_view action) {
    if (result == CUDA_SUCCESS) return;
    if (spoils_context(result)) context_lost = true;
    throw Error(result == CUDA_ERROR_OUT_OF_MEMORY ? Code::out_of_memory : Code::environment,
                fmt::format("the GPU could not {} ({})", action, describe(result)), {}, advice_on(result));
}

int attribute(CUdevice device, CUdevice_attribute which) {
    int value = 0;
    check_call(driver().cuDeviceGetAttribute(&value, which, device), "describe itself");
    return value;
}

}  // namespace gpu
}  // namespace runner
