#include <fmt/core.h>

#include <algorithm>

#include "jobs.hpp"

using namespace runner;
using namespace runner::test;

TEST_CASE("stand-in: a small job is checked on the CPU, then launched, verified and timed on the GPU") {
    const StandInJob job(twice_source, twice_manifest);
    const Result result = job.run();
    check_passes(result);
    CHECK(result.device.kind == "gpu");
    CHECK(result.device.name == "Stand-in H100 SXM");
    CHECK(contains(to_json(result), "\"race\""));
    CHECK(job.calls("cuLaunchKernel", "screen") == 0);
    REQUIRE(result.timing);
    // A launch takes 2 µs by the stand-in's clock, and the events' own 1 µs is not the kernel's.
    CHECK(result.timing->warm.median_us == doctest::Approx(2.4).epsilon(0.15));
    CHECK(job.calls("cuLaunchKernel", "twice") == 1 + result.timing->warm.samples);
    CHECK(job.processes("*").size() == 1);

    CHECK_FALSE(contains(to_json(job.run({"--no-sample"})), "\"race"));
    job.run({"--device", "cpu"});
    CHECK(job.calls("*") == 0);
}

TEST_CASE("stand-in: a race that the sample finds fails a run whose output is right") {
    const StandInJob job(twice_with("__shared__ int s[32]; s[threadIdx.x] = i; if (s[31 - threadIdx.x] < 0) c[0] = 1;"),
                         twice_manifest);
    const Result result = job.run();
    check_raises(result, Code::race);
    CHECK_FALSE(find_finding(result, Code::mismatch));
    CHECK_FALSE(result.timing);
}

TEST_CASE("stand-in: a race is kept when the sample then meets an instruction that it does not know") {
    const StandInJob job(twice_with("__shared__ int s[32]; s[threadIdx.x] = i; int t = s[31 - threadIdx.x];"
                                    " asm volatile(\"vmad.u32.u32.u32 %0, %0, %0, %0;\" : \"+r\"(t)); c[i] = t;"),
                         twice_manifest);
    const Result result = job.run();
    check_raises(result, Code::race);
    CHECK(std::ranges::count(result.checks, Check("race")) == 0);
}

TEST_CASE("stand-in: a sampler outlives its limit of 64 modules") {
    // Each input has a formula of its own. The stray write keeps the jobs off the GPU, which makes the test quick.
    std::string parameters, sum, arguments;
    for (int k = 0; k < 66; ++k) {
        parameters += fmt::format("const int* a{}, ", k);
        sum += fmt::format(" + *a{}", k);
        arguments += fmt::format("{{name: a{}, shape: [n], init: i / {}}}, ", k, k + 1);
    }
    const StandInJob job(fmt::format("__global__ void k({}int* c) {{ c[1] = 0{}; }}", parameters, sum),
                         "params: {n: 1}\nsizes: {n: [1, 2, 3, 4]}\ngridDim: 1\nblockDim: 1\nargs: [" + arguments +
                             "{name: c, shape: [1]}]\n");
    const Report report = job.report({job.manifest, "--jobs", "1"});
    CHECK(report.runs.size() == 4);
    for (const Result& result : report.runs) check_raises(result, Code::out_of_bounds);
}

TEST_CASE("stand-in: a stray access that the sample finds is not launched") {
    const StandInJob job(twice_with("if (i == 0) c[-1] = 0;"), twice_manifest);
    check_raises(job.run(), Code::out_of_bounds);
    CHECK(job.calls("cuLaunchKernel", "faulty") == 0);
}

TEST_CASE("stand-in: a fault that no check foresaw is replayed to its line") {
    StandInJob job(twice_with("if (i == 13 * 32 + 5) c[n + 5000] = 0;"), twice_manifest);
    job.environment = {"RUNNER_SMALL_JOB_WARPS=0", "STAND_IN_FAIL=cuLaunchKernel/screen=ILLEGAL_ADDRESS"};
    const Result result = job.run();
    check_raises(result, Code::out_of_bounds);
    const Finding* finding = find_finding(result, Code::out_of_bounds);
    REQUIRE(finding);
    CHECK(finding->location.line == 4);
    CHECK(finding->block == Dim3{13, 0, 0});
}

TEST_CASE("stand-in: what a kernel prints and asserts comes through the driver") {
    const StandInJob prints(twice_with("if (i == 7) printf(\"seven is %d\\n\", a[i]);"), twice_manifest);
    const Run run = prints.command({prints.manifest, "--no-sample"});
    CHECK(run.exit_code == 0);
    CHECK(contains(run.err, "seven is 7"));
    CHECK(run.err.find("seven") == run.err.rfind("seven"));  // The timed launches print too.

    const Result failed = StandInJob(twice_with("assert(i != 70);"), twice_manifest).run({"--no-sample"});
    check_raises(failed, Code::assertion, "`i != 70` failed in block (2, 0, 0), thread (6, 0, 0)");
    CHECK(failed.findings.at(0).location.line == 4);
}

TEST_CASE("stand-in: large shared memory, variables, and cooperative and clustered launches") {
    const StandInJob shared(
        "__constant__ int k; __global__ void big(int* c) { extern __shared__ int s[];"
        " s[20000 + threadIdx.x] = k; c[blockIdx.x * 32 + threadIdx.x] = s[20000 + threadIdx.x]; }",
        "gridDim: 2\nblockDim: 32\nsharedMemBytes: 100000\ncooperative: true\nglobals: [{name: k, value: 9}]\n"
        "args: [{name: c, shape: [64], expect: 9}]\n");
    check_passes(shared.run());
    CHECK(shared.calls("cuLaunchKernelEx", "big") > 0);

    const StandInJob clustered(twice_source, twice_manifest + "clusterDim: 16\n");
    check_passes(clustered.run());
    CHECK(clustered.calls("cuLaunchKernelEx", "twice") > 0);
}

TEST_CASE("stand-in: a texture is made, and one that is too large is refused") {
    const StandInJob job("__global__ void k(cudaTextureObject_t t, int* c) { *c = t != 0; }",
                         "params: {w: 8}\ngridDim: 1\nblockDim: 1\nargs:\n"
                         "  - {name: t, type: float, shape: [2, w], init: i, texture: {filter: linear}}\n"
                         "  - {name: c, shape: [1], expect: 1}\n");
    check_passes(job.run());
    CHECK(job.calls("cuTexObjectCreate", "array") == 1);
    CHECK(job.calls("cuTexObjectDestroy") == 1);
    check_raises(job.run({"--set", "w=140000"}), Code::unsupported_feature, "no texture of this size");
}

TEST_CASE("stand-in: bench restores buffers and variables between launches, and times copies") {
    const StandInJob job(
        "__device__ int runs[32];\n__global__ void k(int* c) { c[threadIdx.x] += ++runs[threadIdx.x]; }",
        "gridDim: 1\nblockDim: 32\nargs: [{name: c, shape: [32], init: i, expect: i + 1}]\n");
    const Result result = job.report({"bench", job.manifest}).runs.at(0);
    check_passes(result);
    REQUIRE(result.timing);
    CHECK(result.timing->warm.samples >= 30);
    CHECK(result.timing->warm.median_us == doctest::Approx(2).epsilon(0.02));
    REQUIRE(result.timing->cold);
    CHECK(result.timing->cold->median_us == doctest::Approx(2).epsilon(0.02));  // Emptying L2 is not timed.
    CHECK(result.timing->copy_in_us > 0);
    CHECK(result.timing->copy_out_us > 0);
    CHECK(result.timing->peak_bytes_per_second.value_or(0) == doctest::Approx(3352e9).epsilon(0.001));
}

TEST_CASE("stand-in: tune names the fastest configuration that is right") {
    const StandInJob job(twice_with("for (int k = 0; k < WORK; ++k) ((volatile const int*)a)[0];"
                                    " if (WORK == 0 && i == 500) c[i] = 0;"),
                         twice_manifest + "defines: {WORK: 400}\ntune: {space: {WORK: [400, 0, 50, 200]}}\n");
    const Report report = job.report({"tune", job.manifest});
    REQUIRE(report.runs.size() == 4);
    CHECK(report.runs[1].status == Status::fail);
    CHECK(report.rankings == std::vector<std::vector<int>>{{2, 3, 0}});
    CHECK(report.winner_lines == std::vector<std::string>{"defines: {WORK: 50}"});
}

TEST_CASE("stand-in: each GPU gets code for its own architecture, and its own limits") {
    StandInJob job(twice_with("extern __shared__ int s[];"), twice_manifest);
    job.environment = {"STAND_IN_GPUS=t4,a100"};
    const std::string listing = job.command({"devices"}).out;
    CHECK(contains(listing, "gpu:0 Stand-in T4"));
    CHECK(contains(listing, "gpu:1 Stand-in A100"));

    check_passes(job.run({"--device", "gpu:0"}));
    CHECK(job.gpus("cuLaunchKernel") == std::set{0});
    check_raises(job.run({"--device", "gpu:0", "--shared", "100000"}), Code::shared_too_large);
    const Result second = job.run({"--device", "gpu:1", "--shared", "100000"});
    check_passes(second);
    CHECK(second.device.name == "Stand-in A100");
    CHECK(job.gpus("cuLaunchKernel") == std::set{1});
    check_raises(job.run({"--device", "gpu:2"}), Code::environment, "there is no GPU 2");
}

TEST_CASE("stand-in: a suite uses every GPU, with one process for each") {
    StandInJob job(
        twice_source, twice_manifest + "sizes: {n: [" + [] {
            std::string sizes = "1";
            for (int n = 2; n <= 40; ++n) sizes += fmt::format(", {}", 50 * n);
            return sizes;
        }() + "]}\n");
    job.environment = {"STAND_IN_GPUS=h100,h100"};
    const Report report = job.report({job.manifest});
    CHECK(report.runs.size() >= 40);
    for (const Result& result : report.runs) check_passes(result);
    CHECK(job.gpus("cuLaunchKernel", "twice") == std::set{0, 1});
    CHECK(job.processes("cuLaunchKernel").size() == 2);
}

TEST_CASE("stand-in: a fuzzing keeps to one worker, and traces its failure from the GPU's data") {
    const StandInJob job(R"(__global__ void f(const float* x, float* y, int n) {
        if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] / x[threadIdx.x];
    })",
                         R"yaml(params: {n: 32}
requires: n <= 32
gridDim: 1
blockDim: 32
args:
  - {name: x, shape: [n], init: "uniform(-1, 1)"}
  - {name: y, shape: [n], expect: "0 * x[i] + 1"}
  - {name: n}
)yaml");
    const Report report = job.report({"fuzz", job.manifest, "--budget", "60"});
    CHECK(job.processes("cuLaunchKernel").size() == 1);
    const Result& failure = report.runs.at(1);
    CHECK(failure.device.is_gpu());
    check_raises(failure, Code::mismatch);
    REQUIRE(find_finding(failure, Code::float_exception));
    CHECK(contains(find_finding(failure, Code::float_exception)->message, "from 0 / 0"));
}

TEST_CASE("stand-in: a sweep loads its kernel once, unless a launch can change the module") {
    const auto loads_for = [](const std::string& source, const char* sizes) {
        const StandInJob job(source, fmt::format("{}sizes: {{n: {}}}\n", twice_manifest, sizes));
        for (const Result& result : job.report({job.manifest, "--no-checks"}).runs) check_passes(result);
        return job.calls("cuModuleLoadData");
    };
    CHECK(loads_for(std::string(twice_source), "[10, 11, 12, 13]") == loads_for(std::string(twice_source), "[10, 11]"));

    const std::string counts = "__device__ int launches;\n" + twice_with("if (i == 0) c[0] += launches++;");
    CHECK(loads_for(counts, "[10, 11, 12, 13]") == loads_for(counts, "[10, 11]") + 2);
}
