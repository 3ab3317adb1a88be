#include "device/gpu/launching.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

namespace runner::gpu {
namespace {

constexpr int portable_cluster_blocks = 8;

/// The driver writes `FILE:LINE: FUNCTION: block: [0,0,0], thread: [3,0,0] Assertion `x` failed.` for each thread.
Finding assertion_finding(const std::string& diagnostics) {
    Finding finding{.code = Code::assertion, .message = "an assertion failed in the kernel"};
    const std::string line = diagnostics.substr(0, diagnostics.find('\n'));
    const std::size_t place_end = line.find(": "), who = line.find("block: ["), what = line.find("Assertion");
    if (place_end == std::string::npos || who == std::string::npos || what == std::string::npos) return finding;
    const std::size_t colon = line.rfind(':', place_end - 1);
    if (colon != std::string::npos) finding.location = {line.substr(0, colon), std::atoi(line.c_str() + colon + 1)};
    Dim3 block, thread;
    if (std::sscanf(line.c_str() + who, "block: [%ld,%ld,%ld], thread: [%ld,%ld,%ld]", &block.x, &block.y, &block.z,
                    &thread.x, &thread.y, &thread.z) != 6)
        return finding;
    finding.block = block;
    finding.thread = thread;
    finding.count = std::max<std::int64_t>(std::ranges::count(diagnostics, '\n'), 1);
    const std::string statement = line.substr(what + 1, line.size() - what - (line.ends_with('.') ? 2 : 1));
    finding.message = fmt::format("a{} in block ({}, {}, {}), thread ({}, {}, {})", statement, block.x, block.y,
                                  block.z, thread.x, thread.y, thread.z);
    return finding;
}

Code code_of_refusal(CUresult result) {
    switch (result) {
        case CUDA_ERROR_OUT_OF_MEMORY: return Code::out_of_memory;
        case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return Code::too_many_registers;
        case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE: return Code::grid_too_large;
        case CUDA_ERROR_INVALID_VALUE:
        case CUDA_ERROR_INVALID_CLUSTER_SIZE:
        case CUDA_ERROR_NOT_SUPPORTED: return Code::unsupported_feature;
        default: return Code::environment;  // It says nothing about the launch.
    }
}

}  // namespace

GpuModule::GpuModule(const Program& program)
    : prints_(program.ptx.find("vprintf") != std::string::npos ||
              program.ptx.find("__assertfail") != std::string::npos),
      has_unbounded_stack_(
          std::ranges::any_of(program.kernels, [](const Kernel& kernel) { return kernel.facts.has_unbounded_stack; })) {
    if (program.why_no_cubin) throw error_of(*program.why_no_cubin);
    const std::string& image = program.cubin.empty() ? program.ptx : program.cubin;
    const CUresult result = driver().cuModuleLoadData(&module_, image.c_str());
    check_call(result, fmt::format("load code for sm_{}", program.architecture));
}

GpuModule::~GpuModule() {
    if (!context_lost) driver().cuModuleUnload(module_);
}

std::optional<Module::Variable> GpuModule::find_variable(const std::string& symbol) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    const CUresult result = driver().cuModuleGetGlobal(&address, &bytes, module_, symbol.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) return std::nullopt;
    check_call(result, "find the variable " + symbol);
    return Variable{address, static_cast<std::int64_t>(bytes)};
}

Module::Variable GpuModule::variable(const std::string& symbol) {
    const std::optional<Variable> found = find_variable(symbol);
    if (!found) throw Error(Code::environment, "the program has no variable " + symbol);
    return *found;
}

CUfunction GpuModule::function(const std::string& symbol) {
    CUfunction& function = functions_[symbol];
    if (!function)
        check_call(driver().cuModuleGetFunction(&function, module_, symbol.c_str()), "find the kernel " + symbol);
    return function;
}

CUresult enqueue(const Call& call) {
    CUfunction function = static_cast<GpuModule*>(call.module)->function(call.symbol);
    const Launch& launch = call.launch;
    if (launch.shared_bytes > 0) {
        int allowed = 0;
        driver().cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
        if (launch.shared_bytes > allowed)  // If this is refused, so is the launch.
            driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, launch.shared_bytes);
    }
    std::vector<void*> arguments(call.arguments.size());
    std::ranges::transform(call.arguments, arguments.begin(),
                           [](const Bytes& each) { return const_cast<std::byte*>(each.data()); });

    int required_cluster_width = 0;
    driver().cuFuncGetAttribute(&required_cluster_width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, function);
    if (required_cluster_width > 0 || (launch.cluster && launch.cluster->volume() > portable_cluster_blocks))
        driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    if (!launch.cluster && !launch.cooperative)
        return driver().cuLaunchKernel(function, launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x,
                                       launch.block.y, launch.block.z, launch.shared_bytes, nullptr, arguments.data(),
                                       nullptr);

    const auto narrow = [](std::int64_t value) { return static_cast<unsigned>(value); };
    CUlaunchAttribute attributes[2] = {};
    unsigned count = 0;
    if (launch.cluster) {
        attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        attributes[count++].value.clusterDim = {narrow(launch.cluster->x), narrow(launch.cluster->y),
                                                narrow(launch.cluster->z)};
    }
    if (launch.cooperative) {
        attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        attributes[count++].value.cooperative = 1;
    }
    const CUlaunchConfig config{narrow(launch.grid.x),
                                narrow(launch.grid.y),
                                narrow(launch.grid.z),
                                narrow(launch.block.x),
                                narrow(launch.block.y),
                                narrow(launch.block.z),
                                narrow(launch.shared_bytes),
                                nullptr,
                                attributes,
                                count};
    return driver().cuLaunchKernelEx(&config, function, arguments.data(), nullptr);
}

CUresult wait_for_stream(double seconds) {
    using namespace std::chrono;
    const auto start = steady_clock::now();
    for (;;) {
        const CUresult state = driver().cuStreamQuery(nullptr);
        // Only a synchronisation flushes printf and assert.
        if (state != CUDA_ERROR_NOT_READY) {
            const CUresult synchronized = driver().cuStreamSynchronize(nullptr);
            return state == CUDA_SUCCESS ? synchronized : state;
        }
        const duration<double> waited = steady_clock::now() - start;
        if (waited.count() > seconds) return state;
        if (waited > 5ms) std::this_thread::sleep_for(std::min<duration<double>>(waited / 50, 10ms));
    }
}

Finding refusal_finding(CUresult result) {
    return {.code = code_of_refusal(result),
            .message = fmt::format("the driver refused the launch ({})", describe(result)),
            .help = advice_on(result)};
}

Finding watchdog_finding() {
    return {.code = Code::environment,
            .message = fmt::format("the display's watchdog ended a kernel that the runner added ({})",
                                   describe(CUDA_ERROR_LAUNCH_TIMEOUT)),
            .help = "use a smaller size, or a GPU that drives no display"};
}

Finding failure_finding(CUresult result, double timeout_seconds, const std::string& diagnostics) {
    const auto finding = [&](Code code, std::string_view what) {
        return Finding{.code = code, .message = fmt::format("{} ({})", what, describe(result))};
    };
    switch (result) {
        case CUDA_ERROR_NOT_READY:
            return {.code = Code::timeout,
                    .message = fmt::format("the kernel was still running after {:g} s", timeout_seconds),
                    .help = "if it is slow and not stuck, allow more with --timeout SECONDS"};
        case CUDA_ERROR_LAUNCH_TIMEOUT: return finding(Code::timeout, "the display's watchdog ended the kernel");
        case CUDA_ERROR_ASSERT: return assertion_finding(diagnostics);
        case CUDA_ERROR_ILLEGAL_ADDRESS:
            return finding(Code::out_of_bounds, "the kernel touched memory outside its buffers");
        case CUDA_ERROR_MISALIGNED_ADDRESS: return finding(Code::misaligned, "the kernel used a misaligned address");
        default: break;
    }
    if (is_kernels_fault(result)) return finding(Code::fault, "the kernel trapped or faulted");
    Finding failure = finding(Code::environment, "the GPU or its driver failed, so there is no verdict");
    failure.help = advice_on(result);
    return failure;
}

}  // namespace runner::gpu
