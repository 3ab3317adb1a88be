// Holds validate_launch and occupancy_of to the driver, over seeded launches that crowd around every limit.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "batch/ask_child.hpp"
#include "compile/compiler.hpp"
#include "device/gpu/gpu_device.hpp"
#include "device/gpu/gpu_list.hpp"
#include "device/gpu/launching.hpp"
#include "launch/residency.hpp"
#include "support/support.hpp"

namespace runner::test {
namespace {

constexpr int launch_count = 6000;

// With no rounds to do a kernel returns at once, and still holds all its resources.
constexpr const char* shared_source = R"(
template <int Values, int StaticBytes, int Barriers, bool Dynamic>
__device__ __forceinline__ void work(float* data, int rounds) {
    if (rounds == 0) return;
    float values[Values];
#pragma unroll
    for (int k = 0; k < Values; ++k) values[k] = data[threadIdx.x + 1024 * k];
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
        for (int k = 0; k < Values; ++k) values[k] = values[k] * values[(k + 1) % Values] + round;
    }
    if constexpr (StaticBytes > 0) {
        __shared__ volatile char bytes[StaticBytes];
        bytes[threadIdx.x] = rounds;
        values[0] += bytes[rounds];
    }
    if constexpr (Dynamic) {
        extern __shared__ volatile float more[];
        more[threadIdx.x] = rounds;
        values[0] += more[rounds];
    }
    if constexpr (Barriers > 0) asm volatile("bar.sync %0;" ::"n"(Barriers - 1));
#pragma unroll
    for (int k = 0; k < Values; ++k) data[threadIdx.x + 1024 * k] = values[k];
}
)";

class Dice {
public:
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
    }
    bool one_in(int count) { return between(1, count) == 1; }
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[between(0, std::ssize(choices) - 1)];
    }

private:
    std::mt19937_64 engine_{2027};
};

std::shared_ptr<const Program> varied_kernels(Dice& dice, int architecture) {
    std::string source = shared_source;
    SourceRequest request{.architecture = architecture};
    for (int index = 0; index < 48; ++index) {
        std::string attributes = dice.pick({"", "", "", "__launch_bounds__(100)", "__launch_bounds__(256)",
                                            "__launch_bounds__(512, 2)", "__launch_bounds__(1024)"});
        if (architecture >= 90 && index % 8 == 7)
            attributes = dice.pick({"__cluster_dims__(2, 1, 1)", "__cluster_dims__(2, 2, 2)",
                                    "__cluster_dims__(3, 1, 1)", "__launch_bounds__(256, 1, 4)"});
        const int values = dice.pick({1, 1, 12, 24, 36, 50, 60, 72, 90, 120, 160});
        const int static_bytes = dice.pick({0, 0, 0, 1, 100, 4097, 20000, 49152});
        const int barriers = dice.pick({0, 1, 1, 2, 3, 5, 16});
        source += fmt::format(
            "__global__ void {} kernel{}(float* data, int rounds) {{ work<{}, {}, {}, {}>(data, rounds); }}\n",
            attributes, index, values, static_bytes, barriers, dice.one_in(2));
        request.kernels.push_back({fmt::format("kernel{}", index)});
    }
    const Scratch scratch;
    request.source = scratch.write("varied.cu", source);
    return compile_source(request);
}

Launch varied_launch(Dice& dice, const KernelOnTarget& on) {
    const Target& target = on.target;
    Launch launch;
    switch (dice.between(0, 5)) {
        case 0: launch.block.x = dice.between(0, 1100); break;
        case 1: launch.block.x = largest_block(on) + dice.between(-1, 1); break;
        case 2: launch.block = {dice.between(1, 40), dice.between(1, 40)}; break;
        case 3: launch.block = {dice.between(1, 4), dice.between(1, 4), dice.between(1, 70)}; break;
        default: launch.block.x = warp_size * dice.between(1, dice.pick({4, 12, 32}));
    }
    const std::int64_t room = target.shared_per_block_optin - on.kernel->facts.static_shared_bytes;
    launch.shared_bytes = dice.pick<std::int64_t>({0, 0, dice.between(1, 8000), dice.between(1, 60000),
                                                   dice.between(1, room + 20000), room + dice.between(-17, 2)});
    launch.grid = {dice.between(1, 24), dice.between(1, 4), dice.between(1, 2)};
    if (dice.one_in(10)) {
        launch.grid = {};
        launch.grid[static_cast<int>(dice.between(0, 2))] = dice.pick({0, 65535, 65536});
    }
    if (dice.one_in(60)) launch.grid = {target.max_grid.x + 1};
    if (target.architecture >= 90 && dice.one_in(4))
        launch.cluster = Dim3{dice.pick({1, 2, 2, 3, 4, 8, 9, 16, 17}), dice.pick({1, 1, 2}), dice.pick({1, 1, 1, 2})};
    const std::optional<Dim3> cluster = cluster_of(launch, on);
    if (cluster && !dice.one_in(5))
        for (int axis = 0; axis < 3; ++axis) launch.grid[axis] = round_up(launch.grid[axis], (*cluster)[axis]);
    // How many clusters fit at once depends on the chip's floor plan, which only the driver knows.
    if (!cluster && dice.one_in(5)) {
        launch.cooperative = true;
        const int each = residency_of(launch.block, launch.shared_bytes, on).blocks();
        launch.grid = {each * target.sm_count + dice.between(-1, 1)};
        launch.grid.x = std::max<std::int64_t>(launch.grid.x, 1);
    }
    return launch;
}

int attribute_of(CUfunction function, CUfunction_attribute which) {
    int value = 0;
    gpu::driver().cuFuncGetAttribute(&value, which, function);
    return value;
}

std::string describe(const Launch& launch, const Kernel& kernel, CUfunction function) {
    return fmt::format(
        "{}: grid {}, block {}, {} dynamic bytes, cluster {}, cooperative {}; registers {} (driver {}), static bytes "
        "{} "
        "(driver {}), barriers {}, bounds {} (driver's largest block {}), required cluster {}, largest cluster {}",
        kernel.name, to_string(launch.grid), to_string(launch.block), launch.shared_bytes,
        launch.cluster ? to_string(*launch.cluster) : "none", launch.cooperative, kernel.registers.value_or(-1),
        attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS), kernel.facts.static_shared_bytes,
        attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), kernel.facts.barriers,
        kernel.facts.max_threads.value_or(Dim3{0}).volume(),
        attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        kernel.facts.required_cluster.value_or(Dim3{0}).volume(), kernel.facts.max_cluster_blocks.value_or(0));
}

/// A line for each disagreement, then the counts.
std::string compare_with_driver() {
    const std::unique_ptr<GpuDevice> device = open_gpu(0);
    const Target target = list_gpus().gpus.at(0);
    Dice dice;
    const std::shared_ptr<const Program> program = varied_kernels(dice, target.architecture);
    gpu::GpuModule module(*program);

    std::string report;
    int accepted = 0, occupancies = 0;
    for (int count = 0; count < launch_count; ++count) {
        const Kernel& kernel = program->kernels[count % program->kernels.size()];
        const KernelOnTarget on{target, &kernel};
        const Launch launch = varied_launch(dice, on);
        CUfunction function = module.function(kernel.symbol);

        const std::vector<Finding> findings = validate_launch(launch, on, {});
        const CUresult verdict = gpu::enqueue({&module, kernel.symbol, launch, {Bytes(8), Bytes(4)}});
        gpu::check_call(gpu::wait_for_stream(5), "run " + describe(launch, kernel, function));
        accepted += verdict == CUDA_SUCCESS;
        if (findings.empty() != (verdict == CUDA_SUCCESS))
            report +=
                fmt::format("disagreement: {}\n  ours: {}\n  the driver's: {}\n", describe(launch, kernel, function),
                            findings.empty() ? "legal" : findings[0].message, gpu::describe(verdict));

        int blocks = 0;
        if (gpu::driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &blocks, function, static_cast<int>(launch.block.volume()), launch.shared_bytes) != CUDA_SUCCESS)
            continue;
        ++occupancies;
        const Occupancy ours = occupancy_of(launch, on);
        if (ours.blocks_per_sm != blocks ||
            ours.largest_block != attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
            report += fmt::format(
                "disagreement: {}\n  ours: {} blocks on an SM ({}), largest block {}\n  the driver's: {}\n",
                describe(launch, kernel, function), ours.blocks_per_sm, ours.limited_by, ours.largest_block, blocks);
    }
    return report + fmt::format("{} launches on {}: {} accepted, {} occupancies compared{}", launch_count, target.name,
                                accepted, occupancies,
                                std::min(accepted, launch_count - accepted) < 1000 ? ", which is lopsided" : "");
}

}  // namespace

TEST_CASE("limits: verdicts and blocks on each SM are the driver's" * doctest::skip(!has_gpu())) {
    const std::string report = ask_child(compare_with_driver);
    MESSAGE(report);
    CHECK_FALSE(contains(report, "disagreement"));
    CHECK_FALSE(contains(report, "lopsided"));
}

}  // namespace runner::test
