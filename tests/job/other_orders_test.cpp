// Kernels whose output depends on the order of their atomics. The stand-in driver takes either of two orders.
#include <fmt/core.h>

#include <algorithm>

#include "driver/jobs.hpp"

namespace runner::test {
namespace {

const std::vector<std::string> stand_in_orders = {"STAND_IN_ORDER=rising", "STAND_IN_ORDER=falling"};

bool tried_other_orders(const Result& result) { return std::ranges::count(result.checks, Check("atomic-order")) > 0; }

/// On a GPU that takes either order, and on the CPU device.
std::vector<Result> in_every_order(StandInJob& job, std::vector<std::string> options = {}) {
    std::vector<Result> results;
    options.emplace_back("--no-fix");
    for (const std::string& order : stand_in_orders) {
        job.environment = {order};
        results.push_back(job.run(options));
    }
    options.insert(options.end(), {"--device", "cpu"});
    results.push_back(job.run(options));
    return results;
}

/// Threads queue up in a list, and those beyond `room` are lost. The output says whether `wanted` got in.
const std::string queue_source = R"(__global__ void k(int* count, int* out, int room, int wanted) {
    if (atomicAdd(count, 1) < room && blockIdx.x * blockDim.x + threadIdx.x == wanted) *out = 1;
})";
const std::string queue_manifest =
    "params: {blocks: 1, threads: 128, room: 64, wanted: 0}\ngridDim: blocks\nblockDim: threads\n"
    "args: [{name: count, shape: 1, init: 0, access: scratch}, {name: out, shape: 1, init: 0, expect: 1}, room, "
    "wanted]\n";

}  // namespace

TEST_CASE("other orders: a list that overflows is named at its line, whichever order the GPU takes") {
    StandInJob job("", "");
    const Path folder = project_path("tests/hard_cases/candidate-list-overflow");
    const auto run = [&](const char* name, const char* option) {
        return job.report({folder / name, "--device", "gpu", option}).runs.at(0);
    };
    job.environment = {"STAND_IN_ORDER=falling"};
    check_passes(run("broken.yaml", "--no-checks"));
    const Result lucky = run("broken.yaml", "--no-fix");
    check_raises(lucky, Code::mismatch, "in another order of its atomics");
    CHECK(contains(lucky.findings.at(0).notes.at(0).message, "the GPU's own order gave the right output"));

    for (const std::string& order : stand_in_orders) {
        job.environment = {order};
        const Result broken = run("broken.yaml", "--no-fix");
        check_raises(broken, Code::mismatch, "top[217]");
        CHECK(std::ranges::any_of(broken.findings.at(0).notes,
                                  [](const Note& note) { return note.location.line == 20; }));
        const Result fixed = run("fixed.yaml", "--strict");
        check_passes(fixed);
        CHECK(tried_other_orders(fixed));
    }
}

TEST_CASE("other orders: a kernel that is right only if some warp or block comes first fails on both devices") {
    StandInJob job(queue_source, queue_manifest);
    for (const char* wanted : {"wanted=0", "wanted=127"}) {
        for (const Result& result : in_every_order(job, {"--set", wanted})) check_raises(result, Code::mismatch);
        for (const Result& result : in_every_order(job, {"--set", wanted, "--set", "blocks=4", "--set", "threads=32"}))
            check_raises(result, Code::mismatch);
        for (const Result& result : in_every_order(job, {"--set", wanted, "--set", "room=128"})) check_passes(result);
    }
}

TEST_CASE("other orders: a stray access, an unwritten element and a later step's wrong value count too") {
    StandInJob stray("__global__ void k(int* count, int* out) { out[2 * threadIdx.x - atomicAdd(count, 1)] = 1; }",
                     "gridDim: 1\nblockDim: 64\nargs: [{name: count, shape: 1, init: 0, access: scratch}, "
                     "{name: out, shape: 64, expect: 1}]\n");
    check_raises(stray.run({"--no-fix"}), Code::out_of_bounds, "in another order");

    StandInJob unwritten(
        "__global__ void k(int* count, int* out) { if (atomicAdd(count, 1) == threadIdx.x) "
        "out[threadIdx.x] = 1; }",
        "gridDim: 1\nblockDim: 64\nargs: [{name: count, shape: 1, init: 0, access: scratch}, "
        "{name: out, shape: 64, expect: 1}]\n");
    check_raises(unwritten.run({"--no-fix"}), Code::unwritten_output, "in another order");

    StandInJob steps(
        "__global__ void claim(int* last) { atomicExch(last, blockIdx.x); }\n"
        "__global__ void tell(const int* last, int* out) { *out = *last; }",
        "buffers: [{name: last, shape: 1, init: 0, access: scratch}, {name: out, shape: 1, expect: 4}]\n"
        "steps: [{kernel: claim, gridDim: 5, blockDim: 1, args: [last]}, "
        "{kernel: tell, gridDim: 1, blockDim: 1, args: [last, out]}]\n");
    check_raises(steps.run({"--no-fix"}), Code::mismatch, "in another order");
}

TEST_CASE("other orders: a wait that ends too early, or a lock that lets two in, is a race") {
    struct Protocol {
        const char *statements, *right, *wrong;
    };
    // Each worker hands over one part, and `worker` 2 or 5 needs them all.
    constexpr const char* gather =
        "if (worker != AT) { part[worker] = 1; __threadfence(); atomicAdd(flag, 1); return; }"
        "while (*(volatile int*)flag < HOLE) {} __threadfence(); *out = 1;"
        "for (int k = 0; k < 6; ++k) if (k != AT) *out += part[k];";
    constexpr const char* locked = "HOLE; __threadfence(); *out += 1; __threadfence(); atomicExch(flag, 0);";
    constexpr const char* right_lock = "while (atomicCAS(flag, 0, 1) != 0) {}";
    constexpr Protocol protocols[] = {
        {gather, "5", "4"},
        {locked, right_lock, "while (atomicCAS(flag, 0, 1) == 2) {}"},
        {locked, right_lock, "while (atomicAdd(flag, 0) != 0) {} atomicExch(flag, 1)"},
    };
    for (const Protocol& protocol : protocols) {
        for (const char* launch :
             {"gridDim: 6\nblockDim: 1\ndefines: {AT: 5}", "gridDim: 1\nblockDim: 192\ndefines: {AT: 2}"}) {
            const auto job_with = [&](const char* hole) {
                return StandInJob(
                    fmt::format("#define HOLE {}\n__global__ void k(int* flag, int* part, int* out) {{ const int "
                                "worker = blockIdx.x + threadIdx.x / 32; if (threadIdx.x % 32) return; {} }}",
                                hole, protocol.statements),
                    fmt::format(
                        "{}\nargs: [{{name: flag, shape: 1, init: 0, access: scratch}}, {{name: part, shape: 6, "
                        "init: 1, access: scratch}}, {{name: out, shape: 1, init: 0, expect: 6}}]\n",
                        launch));
            };
            INFO(std::string(protocol.wrong), " with ", std::string(launch));
            const StandInJob right = job_with(protocol.right), wrong = job_with(protocol.wrong);
            for (const char* device : {"cpu", "gpu"}) {
                const Result result = right.run({"--device", device});
                check_passes(result);
                CHECK(std::ranges::count(result.checks, Check("late-signals")) == 1);
                check_raises(wrong.run({"--device", device, "--no-fix"}), Code::race);
            }
        }
    }
}

TEST_CASE("other orders: a test and an update that are two atomics give a wrong output") {
    const StandInJob job(
        "__global__ void k(int* taken) { if (*(volatile int*)taken < 3) atomicExch(taken + 1, "
        "atomicAdd(taken, 1) / 3); }",
        "gridDim: 8\nblockDim: 1\nargs: [{name: taken, shape: 2, init: 0, expect: [3, 0]}]\n"
        "allow: [{code: race, line: 1, why: it is only a hint}]\n");
    check_raises(job.run({"--device", "cpu", "--no-fix"}), Code::mismatch, "in another order");
}

TEST_CASE("other orders: outputs may differ where the manifest allows it") {
    StandInJob compaction(
        "__global__ void k(int* count, int* kept, int* spare) { int i = blockIdx.x * 64 + threadIdx.x;"
        " if (i % 2) { int at = atomicAdd(count, 1); kept[at] = spare[at] = i; } }",
        "gridDim: 4\nblockDim: 64\nargs: [{name: count, shape: 1, init: 0, expect: 128}, {name: kept, shape: 256, "
        "where: i < 128, check: kept % 2 == 1}, {name: spare, shape: 128, access: scratch}]\n");
    // In one order the small terms are lost, and in the other they add up first.
    StandInJob sum(
        "__global__ void k(float* total, float* before) { before[blockIdx.x] = atomicAdd(total, blockIdx.x == 63 ? 1 : "
        "0x1p-25f); }",
        "gridDim: 64\nblockDim: 1\nargs: [{name: total, shape: 1, init: 0, expect: 1.0000019, tolerance: {rtol: 2e-7, "
        "atol: 0}}, {name: before, shape: 64, access: scratch}]\n");
    std::vector<Result> results = in_every_order(compaction);
    results.push_back(sum.run());
    for (const Result& result : results) {
        check_passes(result);
        CHECK(tried_other_orders(result));
    }
    check_raises(in_every_order(sum)[1], Code::mismatch);
}

TEST_CASE("other orders: blocks may wait for those before them") {
    StandInJob job(
        "__global__ void k(int* chain) { int before = 0; while (blockIdx.x > 0 && !before) before = atomicAdd(chain + "
        "blockIdx.x - 1, 0); atomicExch(chain + blockIdx.x, before + 1); }",
        "gridDim: 5000\nblockDim: 1\nargs: [{name: chain, shape: 5000, init: 0, expect: i + 1}]\n");
    const Result result = job.run({"--device", "cpu"});
    check_passes(result);
    CHECK(tried_other_orders(result));
}

TEST_CASE("other orders: what the CPU device gets wrong in both orders does not fail a run on a GPU") {
    // A buffer's address stands for any value that differs by device. The stand-in's lie at the end of a page.
    const StandInJob job(
        "__global__ void k(int* count, int* out) { out[atomicAdd(count, 1)] = (size_t)out % 4096 > 0; }",
        "gridDim: 1\nblockDim: 64\nargs: [{name: count, shape: 1, init: 0, access: scratch}, "
        "{name: out, shape: 64, expect: 1}]\n");
    check_raises(job.run({"--device", "cpu", "--no-fix"}), Code::mismatch);
    const Result result = job.run();
    check_passes(result);
    CHECK(std::ranges::any_of(result.remarks, [](const auto& remark) { return contains(remark, "fails on the CPU"); }));
}

TEST_CASE("other orders: they are tried only where the order shows, and not without checks") {
    StandInJob histogram("__global__ void k(int* count) { atomicAdd(count, 1); }",
                         "gridDim: 2\nblockDim: 64\nargs: [{name: count, shape: 1, init: 0, expect: 128}]\n");
    CHECK_FALSE(tried_other_orders(histogram.run()));
    const StandInJob job(queue_source, queue_manifest);
    for (const char* option : {"--no-checks", "--no-sample"}) check_passes(job.run({option}));
    const Result large = job.run({"--set", "blocks=20000", "--device", "cpu"});
    CHECK_FALSE(tried_other_orders(large));
}

}  // namespace runner::test
