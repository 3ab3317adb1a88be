#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "batch/fixture.hpp"
#include "batch/fuzz/size_rule.hpp"
#include "job/plan/data_patterns.hpp"
#include "support/verdicts.hpp"

using namespace runner;
using namespace runner::test;

namespace {

/// A kernel that runs `statement` in each thread, with `k` as its index.
struct FuzzedKernel : Scratch {
    explicit FuzzedKernel(const std::string& statement, const std::string& expect = "x[i]",
                          const std::string& more = "", const std::string& init = "uniform(-1, 1)") {
        write("k.cu", fmt::format("__global__ void f(const float* x, float* y, int n) {{\n"
                                  "    int k = blockIdx.x * blockDim.x + threadIdx.x;\n"
                                  "    {}\n}}\n",
                                  statement));
        manifest = write("it's k.yaml", fmt::format("source: k.cu\nparams: {{n: 128}}\ncover: n\nblockDim: 16\nargs:\n"
                                                    "  - {{name: x, shape: [n], init: \"{}\"}}\n"
                                                    "  - {{name: y, shape: [n], expect: \"{}\"}}\n"
                                                    "  - {{name: n}}\n{}",
                                                    init, expect, more));
    }

    Reported fuzz(std::vector<std::string> options = {}) const {
        options.insert(options.begin(), {"fuzz", manifest, "--no-fix"});
        if (std::ranges::count(options, "--budget") == 0) options.insert(options.end(), {"--budget", "150"});
        return run_for_report(options);
    }

    Path manifest;
};

/// What follows `start` in a note of the run. Empty if no note has it.
std::string note_after(const Result& run, std::string_view start) {
    for (const Finding& finding : run.findings)
        for (const Note& note : finding.notes)
            if (note.message.starts_with(start)) return note.message.substr(start.size());
    return "";
}

/// Runs the command that a failure gives, through a shell.
CommandResult repeat(const Result& run) {
    const std::string arguments = note_after(run, "repeat it with: runner ");
    REQUIRE(arguments != "");
    return run_command({"sh", "-c", "\"$0\" " + arguments, runner_binary()});
}

}  // namespace

TEST_CASE("requires: settings that break it are a mistake in the input") {
    const FuzzedKernel kernel("y[k] = x[k];", "x[i]", "requires: [n > 20, n % blockDim.x == 0]\n");
    check_passes(run_manifest(kernel.manifest));
    const Result small = run_manifest(kernel.manifest, {"--set", "n=16"});
    check_raises(small, Code::manifest, "requires `n > 20`, but n is 16");
    CHECK(small.findings.at(0).location.line == 9);
    check_raises(run_manifest(kernel.manifest, {"--block", "48"}), Code::manifest, "n is 128 and blockDim.x is 48");
    check_raises(run_manifest(FuzzedKernel("", "x[i]", "requires: m > 0\n").manifest), Code::manifest, "`m`");
}

TEST_CASE("data: each pattern stays inside the range, or leaves it, as it claims") {
    const Scratch scratch;
    scratch.write("k.cu", "__global__ void f(float* x, int* keys) {}");
    const Path manifest = scratch.write("k.yaml", R"yaml(source: k.cu
gridDim: 1
blockDim: 32
args:
  - {name: x, shape: [9, 50], init: "uniform(0.3, 0.7)", check: "x[i] >= 0.3f && x[i] < 0.7f"}
  - {name: keys, shape: [450], init: "randint(-3, 9)", check: "keys[i] >= -3 && keys[i] < 9"}
)yaml");
    for (const DataPattern& pattern : data_patterns()) {
        const std::string name(pattern.name);
        INFO(name);
        if (pattern.leaves_range())
            check_raises(run_manifest(manifest, {"--no-fix", "--data", "x=" + name}), Code::mismatch, "`x`");
        else
            check_passes(run_manifest(manifest, {"--data", "x=" + name, "--data", "keys=" + name}));
    }
    check_raises(run_manifest(manifest, {"--data", "keys=masked"}), Code::usage, "cannot take the pattern");
    check_raises(run_manifest(manifest, {"--data", "x=tie"}), Code::usage, "no pattern `tie`");
    check_raises(run_manifest(manifest, {"--data", "z=ties"}), Code::usage, "no buffer");
}

TEST_CASE("fuzz: a missing guard is shrunk, summed up in a rule, and repeated by its command") {
    const FuzzedKernel kernel("y[k] = x[k];");
    const Reported found = kernel.fuzz();
    CHECK(found.exit_code == 1);
    REQUIRE(statuses(found.report) == "pass fail");
    const Result& failure = found.report.runs[1];
    CHECK(failure.settings == Settings{{"n", "1"}});
    CHECK(contains(note_after(failure, "it fails unless n is a multiple of 16"), "requires: [n % 16 == 0]"));
    CHECK(contains(repeat(failure).output, "fail: out-of-bounds"));
}

TEST_CASE("fuzz: a fault that needs a rare value gets no rule about sizes") {
    const Reported found =
        FuzzedKernel("if (k < n) y[k] = fabsf(x[k] - 0.3f) < 0.003f ? 0 : x[k];").fuzz({"--set", "n=64"});
    REQUIRE(found.report.runs.size() > 1);
    for (const Result& run : found.report.runs) CHECK(note_after(run, "it fails when n") == "");
}

TEST_CASE("fuzz: a true `requires` leaves no error, and what it rules out is counted") {
    const Reported found = FuzzedKernel("y[k] = x[k];", "x[i]", "requires: n % 16 == 0\n").fuzz();
    CHECK(found.exit_code == 0);
    CHECK(statuses(found.report) == "pass");
    CHECK(found.report.fuzz->passed > 40);
    CHECK(found.report.fuzz->skipped_by_requires > 20);
}

TEST_CASE("fuzz: a failure inside the range is an error, and one outside it is fragile") {
    const FuzzedKernel step("if (k < n) y[k] = x[k] >= 0;", "x[i] > 0");
    const Reported inside = step.fuzz();
    CHECK(inside.exit_code == 1);
    CHECK(contains(note_after(inside.report.runs.at(1), "repeat it with: "), "--set n=1 --data x="));
    CHECK(contains(repeat(inside.report.runs[1]).output, "fail: mismatch"));

    const FuzzedKernel clamped("if (k < n) y[k] = fminf(x[k], 100);");
    const Reported outside = clamped.fuzz();
    CHECK(outside.exit_code == 0);
    REQUIRE(statuses(outside.report) == "pass");
    CHECK(has_finding(outside.report.runs[0], Code::fragile));
    CHECK(contains(repeat(outside.report.runs[0]).output, "fail: mismatch"));
    CHECK(clamped.fuzz({"--strict"}).exit_code == 1);
    const FuzzedKernel only_with_padding("if (k < n) y[k] = n % 16 == 0 ? x[k] : fminf(x[k], 100);");
    CHECK(has_finding(only_with_padding.fuzz().report.runs.at(0), Code::fragile));
}

TEST_CASE("fuzz: no kernel is blamed where the reference has no finite answer, or refuses") {
    const Reported guarded =
        FuzzedKernel("if (k < n) y[k] = x[k] == 0 || isinf(x[k]) ? 0 : 1 / x[k];", "1 / x[i]").fuzz();
    CHECK(guarded.exit_code == 0);
    CHECK(guarded.report.fuzz->skipped_by_reference > 0);
    const Reported refused = FuzzedKernel("if (k < n) y[k] = x[5];", "x[5]").fuzz();
    CHECK(refused.exit_code == 0);
    CHECK(refused.report.fuzz->skipped_by_reference >= 5);
}

TEST_CASE("fuzz: results that cancel by chance raise no alarm where the tolerance is an estimate") {
    const std::string sum = "[&] { double s = 0; for (int c = 0; c < n; ++c) s += x[c]; return s; }()";
    const auto summing = [](const char* start) {
        return fmt::format("float s = {}; for (int c = 0; c < n; ++c) s += x[c]; if (k < n) y[k] = s;", start);
    };
    const Reported right = FuzzedKernel(summing("0"), sum, "requires: n < 300\n").fuzz({"--budget", "400"});
    CHECK(right.exit_code == 0);
    CHECK(FuzzedKernel(summing("n == 7 ? 0.01f : 0"), sum).fuzz().exit_code == 1);
}

TEST_CASE("fuzz: data with structure keeps it") {
    const Reported found =
        FuzzedKernel("if (k < n) y[k] = x[n - 1 - int(x[k])];", "x[n - 1 - i]", "", "i + uniform(0, 0.4)").fuzz();
    CHECK(found.exit_code == 0);
    CHECK_FALSE(has_finding(found.report.runs.at(0), Code::fragile));
    CHECK(found.report.fuzz->passed > 100);
}

TEST_CASE("fuzz: a manifest that fails as it is written is reported, and not varied") {
    const Reported found = FuzzedKernel("if (k < n) y[k] = 1;").fuzz();
    CHECK(found.exit_code == 1);
    CHECK(statuses(found.report) == "fail");
    CHECK_FALSE(found.report.fuzz);
    CHECK(run_runner({"fuzz", "no-such.yaml"}).exit_code == 2);
    CHECK(run_runner({"fuzz", "manifests"}).exit_code == 2);
    CHECK(run_runner({"fuzz", "manifests/softmax.yaml", "--budget", "soon"}).exit_code == 2);
}

TEST_CASE("fuzz: shards share the cases out, and merge to one report") {
    const FuzzedKernel right("if (k < n) y[k] = x[k];");
    const auto merged = [](const FuzzedKernel& kernel) {
        std::vector<std::string> command = {"merge"};
        for (const std::string shard : {"0", "1"}) {
            const Report report = kernel.fuzz({"--shard", shard + "/2", "--budget", "80"}).report;
            command.push_back(kernel.write(shard + ".json", to_json(report)));
        }
        return run_for_report(command);
    };
    const Reported whole = merged(right);
    CHECK(statuses(whole.report) == "pass");
    // Each shard tries for itself whether the sizes with padding pass.
    CHECK(whole.report.fuzz->passed == right.fuzz({"--budget", "80"}).report.fuzz->passed + 1);
    const Reported failed = merged(FuzzedKernel("y[k] = x[k];"));
    CHECK(failed.exit_code == 1);
    CHECK(statuses(failed.report) == "pass fail");
}

TEST_CASE("fuzz: a rule is given only where all the evidence agrees") {
    const auto rule = [](std::set<std::int64_t> passed, std::set<std::int64_t> failed) {
        const auto found = fuzzing::infer_rule("n", {std::move(passed), std::move(failed)});
        return found ? found->sentence : "none";
    };
    CHECK(rule({1, 2, 16}, {17, 40}) == "fails when n > 16");
    CHECK(rule({32, 33}, {1, 31}) == "fails when n < 32");
    CHECK(rule({256}, {255, 257}) == "fails unless n is 256");
    CHECK(rule({16, 48, 64}, {1, 17, 40}) == "fails unless n is a multiple of 16");
    CHECK(rule({2, 4, 64}, {3, 6, 48}) == "fails unless n is a power of two");
    CHECK(rule({1, 31, 33, 100}, {32, 64, 96}) == "fails when n is a multiple of 32");
    CHECK(rule({2, 3, 32, 34, 100}, {1, 33, 65}) == "fails when n % 32 is 1");
    CHECK(rule({1, 2, 9, 30}, {3, 7, 12}) == "none");
}
