// The checks of a run on a GPU, end to end. Without one, the stand-in driver runs the screens.
#include <fmt/core.h>

#include <algorithm>

#include "driver/jobs.hpp"

namespace runner::test {
namespace {

/// Runs on the real GPU where there is one.
class GpuJob : public StandInJob {
public:
    GpuJob(std::string_view source, const std::string& manifest) : StandInJob(source, manifest) {
        environment = {screen_every_job};
    }

    Result on(const Path& path, const char* device, std::vector<std::string> options = {}) const {
        options.insert(options.end(), {path, "--device", device, "--no-fix", "--json", "-"});
        const Run ran = has_gpu() ? run_runner(options, environment) : command(options);
        return report_from_json(ran.out, "the report").runs.at(0);
    }
    Result on_gpu(std::vector<std::string> options = {}) const { return on(manifest, "gpu", std::move(options)); }
};

bool covers_every_block(const Result& result) {
    return std::ranges::count(result.checks, Check("race")) == 1 &&
           std::ranges::count(result.checks, Check::Blocks::sample, &Check::blocks) == 0;
}

/// No screen follows a recursion, and its first and last blocks make it look too long for the CPU device.
const std::string fibonacci_source =
    "__noinline__ __device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n"
    "__global__ void k(int* out) { out[blockIdx.x] = f(out[blockIdx.x] + (blockIdx.x % 8191 ? 1 : 19)) > 0; }\n";

struct RareFault {
    Code code;
    const char* statements;  ///< `odd` is 1 in one block, and else 0. The output stays right.
};

constexpr RareFault rare_faults[] = {
    {Code::out_of_bounds, "keep(in[odd ? -1 : t]);"},
    {Code::out_of_bounds, "keep(((const char*)in)[4 * n - 1 + odd]);"},
    {Code::out_of_bounds, "s[t] = t; __syncthreads(); keep(s[t + odd]);"},
    {Code::out_of_bounds, "int own[8]; for (int k = 0; k < 8; ++k) own[k] = in[k]; keep(own[t % 8 + odd]);"},
    {Code::misaligned, "keep(*(const int*)((const char*)in + 2 * odd));"},
    {Code::race, "s[t] = t; if (!odd) __syncthreads(); keep(s[63 - t]);"},
    {Code::race, "s[t] = t; __syncthreads(); keep(s[t ^ odd]); s[t] = 2 * t;"},
    {Code::race, "spare[odd ? i - 64 : i] = i;"},
    {Code::race, "spare[i] = i; keep(((volatile int*)spare)[i ^ odd]);"},
    {Code::race,
     "if (t == 0) { spare[i] = i; if (!odd) __threadfence(); atomicExch(flags + blockIdx.x, 1); }"
     "if (t == 32) { while (!atomicAdd(flags + blockIdx.x, 0)) {} __threadfence(); keep(spare[i - 32]); }"},
    {Code::race,
     "__pipeline_memcpy_async(&s[t], &in[t], 4); __pipeline_commit(); if (!odd) __pipeline_wait_prior(0);"
     "__syncthreads(); keep(s[63 - t]); __pipeline_wait_prior(0);"},
    {Code::restrict_violation, "spare[i] = i; __syncthreads(); if (odd) keep(__ldg(spare + (i ^ 1)));"},
    {Code::uninitialized_read, "if (t >= odd) s[t] = t; __syncthreads(); keep(s[63 - t]);"},
    {Code::uninitialized_read, "if (t >= odd) spare[i] = t; __syncthreads(); keep(spare[i ^ 1]);"},
    {Code::uninitialized_read, "int own[8]; for (int k = odd; k < 8; ++k) own[k] = in[k]; keep(own[t % 8]);"},
    {Code::uninitialized_read, "int v; if (t >= odd) v = in[t]; keep(v + __shfl_xor_sync(~0u, v, 1));"},
    {Code::uninitialized_read,
     "int at; for (int k = 0; k < n % 7 + 2; ++k) if (in[k] >= odd) at = k; keep(at + odd * n);"},
    {Code::divergent_barrier, "s[t] = t; if (t < odd) return; __syncthreads(); keep(s[63 - t]);"},
    {Code::inactive_lane, "if (t >= odd) keep(__shfl_sync(odd ? ~1u : ~0u, t, 0));"},
    {Code::division_by_zero, "keep(t / (1 - odd));"},
    {Code::assertion, "assert(!odd);"},
};

}  // namespace

TEST_CASE("gpu checks: a fault that the data causes in one block of very many is named") {
    const std::int64_t blocks = has_gpu() ? 1 << 20 : 200, odd_block = blocks * 5 / 7;
    for (const RareFault& fault : rare_faults) {
        const GpuJob job(
            fmt::format("#include <cuda_pipeline.h>\n#define keep(x) if ((x) == -77) out[i] = 0\n"
                        "__global__ void k(const int* in, int* out, int* spare, int* flags, int n) {{\n"
                        "__shared__ int s[64]; const int t = threadIdx.x, i = blockIdx.x * 64 + t, odd = "
                        "in[blockIdx.x]; out[i] = 1;\n{}\n}}",
                        fault.statements),
            fmt::format(
                "params: {{n: {}, at: {}}}\ngridDim: n\nblockDim: 64\nargs: [{{name: in, shape: n, init: i == at}}, "
                "{{name: out, shape: 64 * n, expect: 1}}, {{name: spare, shape: 64 * n, access: scratch}}, "
                "{{name: flags, shape: n, init: 0, access: scratch}}, {{name: n}}]\n",
                blocks, odd_block));
        const Result result = job.on_gpu();
        INFO(std::string(fault.statements), "\n", describe(result));
        const Finding* finding = find_finding(result, fault.code);
        CHECK((finding && is_error(*finding) && finding->location.line == 5));
        CHECK((finding && finding->block && std::abs(finding->block->x - odd_block) <= 1));
        if (!has_gpu()) CHECK(job.calls("cuLaunchKernel", "screen") > 0);
    }
}

TEST_CASE("gpu checks: the hard cases give the findings that they give on the CPU device") {
    const GpuJob job("", "");
    const auto from_checkers = [](const Result& result) {
        std::set<std::string> messages;
        for (const Finding& finding : result.findings)
            if (finding.thread) messages.insert(fmt::format("{}: {}", finding.location.line, finding.message));
        return messages;
    };
    // A real GPU takes all of them. These reach each part of a screen.
    const std::set<std::string> for_stand_in = {
        "bulk-store-no-proxy-fence", "cluster-early-exit", "last-block-no-fence", "local-array-into-neighbour",
        "partly-written-word",       "unset-through-call", "wrong-flag"};
    for (const auto& folder : std::filesystem::directory_iterator(project_path("tests/hard_cases"))) {
        if (!has_gpu() && !for_stand_in.contains(folder.path().filename())) continue;
        for (const char* name : {"broken.yaml", "fixed.yaml"}) {
            const Path path = folder.path() / name;
            if (!std::filesystem::exists(path)) continue;
            const Result on_gpu = job.on(path, "gpu"), on_cpu = job.on(path, "cpu");
            INFO(path, ": ", describe(on_gpu));
            CHECK(on_gpu.status == on_cpu.status);
            CHECK(from_checkers(on_gpu) == from_checkers(on_cpu));
            if (on_gpu.status == Status::pass) CHECK(covers_every_block(on_gpu));
        }
    }
}

TEST_CASE("gpu checks: an index that leaves one parameter for the next is named") {
    const GpuJob job(
        "struct Table { int at[4]; };\n"
        "__global__ void k(int* out, int from, const __grid_constant__ Table table, int zero) {\n"
        "    out[blockIdx.x] = 1 + zero + table.at[blockIdx.x == 77 ? from : 3];\n}",
        "params: {from: 0}\ngridDim: 100\nblockDim: 1\nargs: [{name: out, shape: 100, expect: 1}, from, "
        "{name: table, fields: {at: [0, 0, 0, 0]}}, 0]\n");
    check_passes(job.on_gpu({"--strict"}));
    check_raises(job.on_gpu({"--set", "from=4"}), Code::out_of_bounds, "byte 16 of the kernel's parameter 3");
    check_raises(job.on_gpu({"--set", "from=-1"}), Code::out_of_bounds, "before the start of its 16 bytes");
}

TEST_CASE("gpu checks: groups of warps that share a barrier's number are named") {
    for (const char* second_group : {"bar.sync", "bar.arrive"}) {
        const GpuJob job(
            fmt::format(
                "__global__ void k(int* out, int apart) {{ const int t = threadIdx.x, number = 1 + t / 64 * apart;\n"
                "if (t / 32 == 2) asm volatile(\"{} %0, 64;\" :: \"r\"(number) : \"memory\");\n"
                "else asm volatile(\"barrier.sync %0, 64;\" :: \"r\"(number) : \"memory\");\n"
                "out[blockIdx.x * 128 + t] = 1; }}",
                second_group),
            "params: {apart: 1}\ngridDim: 50\nblockDim: 128\nargs: [{name: out, shape: 6400, expect: 1}, apart]\n");
        check_passes(job.on_gpu({"--strict"}));
        check_raises(job.on_gpu({"--set", "apart=0"}), Code::divergent_barrier, "barrier 1 lets any 64 threads go on");
    }
}

TEST_CASE("gpu checks: tiles of several warps wait for each other, and order only their own threads") {
    const GpuJob job(
        "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\nnamespace cg = cooperative_groups;\n"
        "__global__ void k(int* out, int apart) { __shared__ int s[128]; const int t = threadIdx.x;\n"
        "const auto tile = cg::tiled_partition<64>(cg::this_thread_block()); s[t] = t % 2; tile.sync();\n"
        "out[blockIdx.x * 128 + t] = cg::reduce(tile, s[t ^ (blockIdx.x == 33 ? apart : 32)], cg::plus<int>()); }",
        fmt::format("params: {{n: {}, apart: 32}}\ngridDim: n\nblockDim: 128\n"
                    "args: [{{name: out, shape: 128 * n, expect: 32}}, apart]\n",
                    has_gpu() ? 100'000 : 50));
    check_passes(job.on_gpu({"--strict"}));
    check_raises(job.on_gpu({"--set", "apart=64"}), Code::race, "block (33, 0, 0)");
}

TEST_CASE("gpu checks: a later step is held to what the earlier ones wrote") {
    const GpuJob job(
        "__global__ void make(char* mid, int skip) { int i = blockIdx.x * 32 + threadIdx.x; if (i != skip) mid[i] = 3; "
        "}\n"
        "__global__ void use(const char* mid, int* out) { int i = blockIdx.x * 32 + threadIdx.x; out[i] = 2 * mid[i]; "
        "}",
        "params: {skip: -1}\nbuffers: [{name: mid, shape: 3200, access: scratch}, {name: out, shape: 3200, expect: "
        "6}]\n"
        "steps: [{kernel: make, gridDim: 100, blockDim: 32, args: [mid, skip]}, "
        "{kernel: use, gridDim: 100, blockDim: 32, args: [mid, out]}]\n");
    const Result whole = job.on_gpu({"--strict"});
    check_passes(whole);
    CHECK(covers_every_block(whole));
    check_raises(job.on_gpu({"--set", "skip=1717"}), Code::uninitialized_read, "`mid[1717]`");
}

TEST_CASE("gpu checks: pointers that an earlier step stored lead the CPU device to the same places") {
    const GpuJob job(
        "__global__ void point(unsigned long long* table, int* data) { table[blockIdx.x] = (size_t)(data + 32 * "
        "blockIdx.x); }\n"
        "__global__ void use(unsigned long long* table, int over) { ((int*)table[blockIdx.x])[threadIdx.x + over] = 4; "
        "}",
        "params: {over: 0}\nbuffers: [{name: table, shape: 50, access: scratch}, {name: data, shape: 1600, expect: "
        "4}]\n"
        "steps: [{kernel: point, gridDim: 50, blockDim: 1, args: [table, data]}, "
        "{kernel: use, gridDim: 50, blockDim: 32, args: [table, over]}]\n");
    check_passes(job.on_gpu({"--strict"}));
    check_raises(job.on_gpu({"--set", "over=1"}), Code::out_of_bounds, "`data[1600]`");
}

TEST_CASE("gpu checks: a screen that must write leaves the buffers as they were") {
    const GpuJob job(
        "__global__ void k(int* a, int* count) { int i = blockIdx.x * 32 + threadIdx.x; a[i] += 1;"
        " if (a[i] % 2 && atomicAdd(count, 1) < 0) a[0] = 0; }",
        "gridDim: 100\nblockDim: 32\nargs: [{name: a, shape: 3200, init: i, expect: i + 1}, "
        "{name: count, shape: 1, init: 0, expect: 1600}]\n");
    check_passes(job.on_gpu({"--strict"}));
}

TEST_CASE("gpu checks: all the shared memory, all the registers, and a grid that waits for itself") {
    const GpuJob job(
        "#include <cooperative_groups.h>\n"
        "__global__ void __launch_bounds__(1024) k(int* mid, int* out, int at) { extern __shared__ int s[];"
        " const int t = threadIdx.x, i = blockIdx.x * 1024 + t; int held[40];"
        " _Pragma(\"unroll\") for (int k = 0; k < 40; ++k) held[k] = ((volatile int*)out)[i] * k;"
        " s[t + at] = t; __syncthreads(); mid[i] = s[1023 - t + at]; cooperative_groups::this_grid().sync();"
        " int next = mid[(i + 1024) % (gridDim.x * 1024)]; _Pragma(\"unroll\") for (int k = 0; k < 40; ++k)"
        " next += held[k] * next; out[i] = next; }\n",
        fmt::format(
            "params: {{blocks: {}, at: 57088}}\ngridDim: blocks\nblockDim: 1024\n"
            "sharedMemBytes: 232448\ncooperative: true\nargs: [{{name: mid, shape: 1024 * blocks, access: scratch}}, "
            "{{name: out, shape: 1024 * blocks, init: 0, expect: 1023 - i % 1024}}, {{name: at}}]\n",
            has_gpu() ? 100 : 3));
    check_passes(job.on_gpu({"--strict"}));
    check_raises(job.on_gpu({"--set", "at=57089"}), Code::out_of_bounds);
}

TEST_CASE("gpu checks: shadows that do not fit are taken in slices") {
    StandInJob job(
        "__global__ void k(char* a, int at) { int i = blockIdx.x * 32 + threadIdx.x; a[(i == at ? i - 32 : i) * 4096L] "
        "+= 1; }",
        "params: {at: -1}\ngridDim: 48\nblockDim: 32\nargs: [{name: a, shape: 1536 * 4096, init: 0, access: inout}, "
        "{name: at}]\n");
    job.environment = {screen_every_job, "STAND_IN_MEMORY_MIB=48"};
    CHECK(covers_every_block(job.run()));
    CHECK(job.calls("cuLaunchKernel", "screen") > 2);
    check_raises(job.run({"--set", "at=1530", "--no-fix"}), Code::race);
}

TEST_CASE("gpu checks: what was not covered is in the verdict's line, and fails under --strict") {
    const StandInJob job(fibonacci_source,
                         "gridDim: 8192\nblockDim: 1\nargs: [{name: out, shape: 8192, init: 0, expect: 1}]\n");
    const Run partly = job.command({job.manifest, "--jobs", "1"});
    CHECK(partly.exit_code == 0);
    CHECK(contains(partly.out, "pass: verified out on the GPU; only a sample of the blocks was checked\n"));
    CHECK(contains(partly.out, "since the kernel recurses"));
    CHECK(job.command({job.manifest, "--jobs", "1", "--strict", "--no-fix"}).exit_code == 1);
}

TEST_CASE("gpu checks: --no-checks runs no checker on either device, and says so") {
    const GpuJob job(twice_with("__shared__ int s[32]; s[threadIdx.x] = i; if (s[31 - threadIdx.x] == -5) c[0] = 1;"),
                     twice_manifest);
    for (const char* device : {"gpu", "cpu"}) {
        check_raises(job.on(job.manifest, device), Code::race);
        const Run run = job.command({job.manifest, "--device", device, "--no-checks"});
        CHECK(run.exit_code == 0);
        CHECK(contains(run.out, "no checker ran\n"));
        CHECK(job.calls("cuLaunchKernel", "screen") == 0);
        check_raises(job.on(job.manifest, device, {"--no-checks", "--strict"}), Code::strict);
    }
}

TEST_CASE("gpu checks: a tuning names no winner that was not checked whole") {
    const StandInJob job(
        twice_with("if (FAST && blockIdx.x == 13 && a[i + n] == -1) c[0] = 1;"
                   " for (int k = 0; k < 200 * !FAST; ++k) ((volatile int*)c)[i] = 2 * i;"),
        "defines: {FAST: 0}\ntune: {space: {FAST: [0, 1]}}\nparams: {n: 1024}\ncover: n\nblockDim: 32\n"
        "args: [{name: a, shape: [n + 13 * 32 + 31], init: i}, {name: c, shape: [n], expect: 2 * i}, {name: n}]\n");
    const Report report = job.report({"tune", job.manifest});
    REQUIRE(report.rankings.size() == 1);
    CHECK(report.rankings[0] == std::vector{0});
    CHECK(covers_every_block(report.runs[0]));
    check_raises(report.runs[1], Code::out_of_bounds);
}

TEST_CASE("gpu checks: a check that an earlier launch left out has not covered the run") {
    const StandInJob job(fibonacci_source + "__global__ void fill(int* out) { out[threadIdx.x] = 1; }",
                         "buffers: [{name: out, shape: 8192, init: 0, expect: 1}]\nsteps: [{kernel: k, gridDim: 8192, "
                         "blockDim: 1, args: [out]}, "
                         "{kernel: fill, gridDim: 1, blockDim: 32, args: [out]}]\n");
    const Result result = job.run({"--jobs", "1"});
    check_passes(result);
    CHECK(std::ranges::count(result.checks, Check("race", Check::Blocks::sample)) == 1);
    CHECK_FALSE(covers_every_block(result));
}

}  // namespace runner::test
