#include "gpu.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "script.hpp"

namespace runner::stand_in {
namespace {

constexpr std::uint32_t garbage = 0xdeadbeef;
constexpr int portable_cluster_blocks = 8;
// The clock's rates. An SM runs one warp's instruction in this time.
constexpr double launch_us = 2, instruction_us = 0.1, byte_us = 1e-4;

/// As the driver prints it.
void print_assertion(const Finding& finding, const std::string& kernel) {
    const std::size_t open = finding.message.find('`'), close = finding.message.rfind('`');
    const Dim3 block = finding.block.value_or(Dim3{0, 0, 0}), thread = finding.thread.value_or(Dim3{0, 0, 0});
    fmt::print(stderr, "{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion {} failed.\n", finding.location.file,
               finding.location.line, kernel, block.x, block.y, block.z, thread.x, thread.y, thread.z,
               finding.message.substr(open, close + 1 - open));
}

CUresult fault_for(const Finding& finding, const std::string& kernel) {
    switch (finding.code) {
        case Code::out_of_bounds:
        case Code::index_overflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
        case Code::misaligned: return CUDA_ERROR_MISALIGNED_ADDRESS;
        case Code::unsupported_instruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
        case Code::assertion: print_assertion(finding, kernel); return CUDA_ERROR_ASSERT;
        case Code::timeout:
        case Code::divergent_barrier: sleep_for_ever();
        default: return CUDA_ERROR_LAUNCH_FAILED;
    }
}

}  // namespace

Gpu::Gpu(Target target) : target_(std::move(target)) {
    target_.name = "Stand-in " + target_.name;
    target_.memory_bytes = std::stoll(setting("STAND_IN_MEMORY_MIB", "1024")) << 20;
    if (setting("STAND_IN_ORDER", "rising") == "falling") order_ = WarpOrder::falling;
}

std::optional<int> Gpu::attribute(CUdevice_attribute which) const {
    struct Attribute {
        CUdevice_attribute which;
        std::string name;
        std::int64_t value;
    };
    constexpr int bus_bits = 4096;
    const Target& gpu = target_;
#define ATTRIBUTE(name, value) \
    { CU_DEVICE_ATTRIBUTE_##name, #name, value }
    const Attribute attributes[] = {
        ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, gpu.architecture / 10),
        ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, gpu.architecture % 10),
        ATTRIBUTE(MAX_THREADS_PER_BLOCK, gpu.max_threads_per_block),
        ATTRIBUTE(MAX_BLOCK_DIM_X, gpu.max_block.x),
        ATTRIBUTE(MAX_BLOCK_DIM_Y, gpu.max_block.y),
        ATTRIBUTE(MAX_BLOCK_DIM_Z, gpu.max_block.z),
        ATTRIBUTE(MAX_GRID_DIM_X, gpu.max_grid.x),
        ATTRIBUTE(MAX_GRID_DIM_Y, gpu.max_grid.y),
        ATTRIBUTE(MAX_GRID_DIM_Z, gpu.max_grid.z),
        ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, gpu.max_threads_per_sm),
        ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, gpu.max_blocks_per_sm),
        ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR, gpu.registers_per_sm),
        ATTRIBUTE(MAX_REGISTERS_PER_BLOCK, gpu.registers_per_block),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, gpu.shared_per_sm),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, gpu.shared_per_block),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, gpu.shared_per_block_optin),
        ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK, gpu.reserved_shared_per_block),
        ATTRIBUTE(MULTIPROCESSOR_COUNT, gpu.sm_count),
        ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH, bus_bits),
        ATTRIBUTE(MEMORY_CLOCK_RATE, static_cast<std::int64_t>(gpu.bytes_per_second * 8 / bus_bits /
                                                               (gpu.architecture == 121 ? 1e3 : 2e3))),
        ATTRIBUTE(CLOCK_RATE, 1'500'000),
        ATTRIBUTE(L2_CACHE_SIZE, 64 << 10),
        ATTRIBUTE(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1),
        ATTRIBUTE(COOPERATIVE_LAUNCH, 1),
        ATTRIBUTE(COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT),
        ATTRIBUTE(KERNEL_EXEC_TIMEOUT, 0),
    };
    const auto* found = std::ranges::find(attributes, which, &Attribute::which);
    if (found == std::end(attributes)) return std::nullopt;
    for (const std::string& given : list_setting("STAND_IN_ATTRIBUTES", ""))
        if (given.starts_with(found->name + "=")) return std::stoi(given.substr(found->name.size() + 1));
    return static_cast<int>(found->value);
}

CUresult Gpu::allocate(CUdeviceptr& address, std::size_t size) {
    const auto bytes = static_cast<std::int64_t>(size);
    if (const CUresult fault = stream_.synchronize()) return fault;
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    if (bytes > free_bytes()) return CUDA_ERROR_OUT_OF_MEMORY;
    std::unique_ptr<Memory> memory = cpu_->allocate(bytes);
    address = memory->address;
    cpu_->fill(address, bytes, garbage);
    allocations_[address] = std::move(memory);
    used_bytes_ += bytes;
    return CUDA_SUCCESS;
}

CUresult Gpu::free(CUdeviceptr address) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    const auto freed = allocations_.extract(address);
    if (!freed) return CUDA_ERROR_INVALID_VALUE;
    used_bytes_ -= freed.mapped()->bytes;
    return CUDA_SUCCESS;
}

// A reservation is a lazy allocation, and mapping fills a part of it. Whatever else comes to be filled is not mapped.
CUresult Gpu::reserve(CUdeviceptr& address, std::size_t bytes) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    if (bytes == 0 || bytes % page_bytes != 0) return CUDA_ERROR_INVALID_VALUE;
    std::unique_ptr<Memory> memory =
        cpu_->allocate_lazily(static_cast<std::int64_t>(bytes), [this](auto, auto) { touched_unmapped_ = true; });
    address = memory->address;
    reservations_[address] = std::move(memory);
    return CUDA_SUCCESS;
}

CUresult Gpu::unreserve(CUdeviceptr address) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    return reservations_.erase(address) > 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult Gpu::map(CUdeviceptr address, std::size_t bytes) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    if (address % page_bytes != 0 || !mappings_.emplace(address, bytes).second) return CUDA_ERROR_INVALID_VALUE;
    cpu_->fill(address, static_cast<std::int64_t>(bytes), garbage);
    touched_unmapped_ = false;
    used_bytes_ += static_cast<std::int64_t>(bytes);
    return CUDA_SUCCESS;
}

CUresult Gpu::unmap(CUdeviceptr address, std::size_t bytes) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    const auto unmapped = mappings_.extract(address);
    if (!unmapped || unmapped.mapped() != bytes) return CUDA_ERROR_INVALID_VALUE;
    used_bytes_ -= static_cast<std::int64_t>(bytes);
    return CUDA_SUCCESS;
}

CUresult Gpu::load(CUmodule& module, const Image& image) {
    if (const CUresult fault = stream_.synchronize()) return fault;
    const ptx::Module parsed = ptx::parse(image.ptx);
    const int architecture = image.cubin_architecture.value_or(parsed.architecture);
    if (architecture > target_.architecture) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    // PTX is assembled for any later GPU, but a cubin is of one generation.
    if (image.cubin_architecture && architecture / 10 != target_.architecture / 10) return CUDA_ERROR_NO_BINARY_FOR_GPU;
    module = new CUmod_st{cpu_->load(Program{.ptx = image.ptx})};
    for (const ptx::Function& function : parsed.functions) {
        if (!function.is_kernel) continue;
        CUfunc_st& kernel = module->kernels[function.name];
        kernel = {module->loaded.get(), function.name, ptx::facts_of(parsed, function)};
        kernel.most_dynamic_shared =
            std::max<std::int64_t>(target_.shared_per_block - kernel.facts.static_shared_bytes, 0);
        for (const ptx::Variable& parameter : function.parameters) kernel.parameter_bytes.push_back(parameter.bytes);
    }
    return CUDA_SUCCESS;
}

CUresult Gpu::check_launch(const CUfunc_st& kernel, const Launch& launch) const {
    for (int axis = 0; axis < 3; ++axis) {
        if (launch.block[axis] < 1 || launch.block[axis] > target_.max_block[axis]) return CUDA_ERROR_INVALID_VALUE;
        if (launch.grid[axis] < 1 || launch.grid[axis] > target_.max_grid[axis]) return CUDA_ERROR_INVALID_VALUE;
    }
    if (launch.block.volume() > target_.max_threads_per_block) return CUDA_ERROR_INVALID_VALUE;
    if (launch.shared_bytes > kernel.most_dynamic_shared) return CUDA_ERROR_INVALID_VALUE;
    if (launch.cluster && launch.cluster->volume() > portable_cluster_blocks && !kernel.allows_large_clusters)
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    return CUDA_SUCCESS;
}

CUresult Gpu::launch(const CUfunc_st& kernel, Launch launch, void** arguments, CUresult fault) {
    if (const CUresult refusal = check_launch(kernel, launch)) return refusal;
    if (kernel.facts.grid_counts_clusters && kernel.facts.required_cluster)
        for (int axis = 0; axis < 3; ++axis) launch.grid[axis] *= (*kernel.facts.required_cluster)[axis];
    Call call{kernel.module, kernel.symbol, launch};
    for (const std::int64_t bytes : kernel.parameter_bytes) {
        const auto* argument = static_cast<const std::byte*>(*arguments++);
        call.arguments.emplace_back(argument, argument + bytes);
    }
    stream_.enqueue([this, fault, call = std::move(call)] {
        if (fault == hang) sleep_for_ever();
        return fault != CUDA_SUCCESS ? fault : run(call);
    });
    return CUDA_SUCCESS;
}

CUresult Gpu::run(const Call& call) {
    const auto outcome = cpu_->launch(call, {.checkers = false, .timeout_seconds = 3600, .order = order_});
    microseconds += launch_us + instruction_us * static_cast<double>(outcome.warp_instructions) / target_.sm_count;
    fmt::print("{}", outcome.printed);
    if (touched_unmapped_) return CUDA_ERROR_ILLEGAL_ADDRESS;
    return outcome.findings.empty() ? CUDA_SUCCESS : fault_for(outcome.findings[0], call.symbol);
}

CUresult Gpu::transfer(std::size_t bytes, const std::function<void(Device&)>& work) {
    stream_.enqueue([this, bytes, work] {
        microseconds += 1 + byte_us * static_cast<double>(bytes);
        try {
            work(*cpu_);
        } catch (const std::out_of_range&) {
            return CUDA_ERROR_ILLEGAL_ADDRESS;
        }
        return touched_unmapped_ ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
    });
    return CUDA_SUCCESS;
}

}  // namespace runner::stand_in
