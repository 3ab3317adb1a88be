#include "device/gpu/gpu_list.hpp"

#include <algorithm>

#include "device/gpu/driver.hpp"

namespace runner {
namespace {

using namespace gpu;

/// What the driver reports, over the table's entry for what it does not (allocation units).
Target target_of(CUdevice device) {
    const auto get = [&](CUdevice_attribute which) { return attribute(device, which); };
    const int architecture =
        10 * get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) + get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    Target target = target_for_architecture(architecture);
    target.architecture = architecture;
    char name[256] = {};
    check_call(driver().cuDeviceGetName(name, sizeof name - 1, device), "give its name");
    target.name = name;
    std::size_t memory = 0;
    check_call(driver().cuDeviceTotalMem(&memory, device), "give its memory");
    target.memory_bytes = static_cast<std::int64_t>(memory);

    target.max_threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    target.max_block = {get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                        get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
    target.max_grid = {get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                       get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
    target.max_threads_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    target.max_blocks_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
    target.registers_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    target.registers_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
    target.shared_per_sm = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    target.shared_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    target.shared_per_block_optin =
        std::max<std::int64_t>(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN), target.shared_per_block);
    target.reserved_shared_per_block = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);
    target.sm_count = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    target.is_exclusive = get(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    // The clock is in kHz, and data moves on both of its edges. The GB10's figure counts both already.
    target.bytes_per_second = (architecture == 121 ? 1e3 : 2e3) * get(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                              get(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
    return target;
}

GpuList ask_for_gpus() {
    GpuList list;
    if (!start_driver()) return list;
    int version = 0, count = 0;
    check_call(driver().cuDriverGetVersion(&version), "give its driver's version");
    check_call(driver().cuDeviceGetCount(&count), "be counted");
    list.driver_version = version;
    for (int index = 0; index < count; ++index) {
        CUdevice device = 0;
        check_call(driver().cuDeviceGet(&device, index), "be found");
        list.gpus.push_back(target_of(device));
    }
    return list;
}

}  // namespace

const GpuList& list_gpus() {
    static const GpuList list = ask_for_gpus();
    return list;
}

}  // namespace runner
