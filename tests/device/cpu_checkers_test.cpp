#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "cpu_rig.hpp"
#include "support/environment.hpp"
#include "support/support.hpp"

using namespace runner;
using namespace runner::test;

namespace {

void check_all_correct(const std::string& file, bool cooperative) {
    const std::vector<Kernel>& kernels = KernelFile::named(file).program().kernels;
    REQUIRE(kernels.size() > 5);
    for (const Kernel& kernel : kernels) {
        for (const bool checkers : {true, false}) {
            INFO(kernel.name, ", checkers ", checkers);
            CpuRig rig(file);
            rig.launch.cooperative = cooperative;
            rig.supervision.checkers = checkers;
            const Outcome outcome = rig.run(kernel.name);
            CHECK(describe(outcome) == "");
            CHECK(outcome.finished);
            CHECK(std::ranges::count(rig.output(), 1) == 6 * 64);
        }
        INFO(kernel.name, " as a sample");
        CpuRig rig(file, {.lazy = true});
        rig.launch.cooperative = cooperative;
        rig.supervision.sample = Sample{100000, 3};
        CHECK(describe(rig.run(kernel.name)) == "");
    }
}

void check_all_faulty(const std::string& name) {
    const KernelFile& file = KernelFile::named(name);
    for (const Kernel& kernel : file.program().kernels) {
        const Outcome outcome = CpuRig(name).run(kernel.name);
        INFO(kernel.name, "\n", describe(outcome));
        CHECK(!outcome.findings.empty());
        CHECK(codes_and_lines(outcome) == file.marked_findings(kernel.name));
    }
}

Finding first_finding(const std::string& kernel) {
    const Outcome outcome = CpuRig("faulty.cu").run(kernel);
    REQUIRE(!outcome.findings.empty());
    return outcome.findings.front();
}

}  // namespace

TEST_CASE("cpu: correct kernels raise nothing, with each set of vector instructions") {
    for (const char* vectors : {"portable", "avx2", "avx512"}) {
        INFO(std::string(vectors));
        const EnvironmentSetting chosen("RUNNER_CPU_VECTORS", vectors);
        check_all_correct("correct.cu", false);
    }
}

TEST_CASE("cpu: cooperative groups and CUB raise nothing") { check_all_correct("libraries.cu", true); }

TEST_CASE("cpu: each faulty kernel raises its findings, on their lines, and no others") {
    check_all_faulty("faulty.cu");
}

TEST_CASE("cpu: undefined values and quotients are faults where they are used, and only there") {
    check_all_faulty("undefined_used.cu");
    check_all_correct("undefined_ignored.cu", false);
}

TEST_CASE("cpu: each local array has its own bounds") {
    check_all_faulty("local_overrun.cu");
    check_all_correct("local_inside.cu", false);
}

TEST_CASE("cpu: a stray access names its thread, argument and index, and is counted") {
    const Finding past = first_finding("past_the_end");
    CHECK(past.block == Dim3{5, 0, 0});
    CHECK(past.thread == Dim3{63, 0, 0});
    CHECK(past.argument == "in");
    CHECK(past.index == 384);
    CHECK(past.count == 1);
    CHECK(first_finding("one_byte_before").index == -1);

    const Finding far = first_finding("far_past_the_end");
    CHECK(far.argument == "out");
    CHECK(far.index == 3'000'000'000);
    CHECK(far.count == 384);

    const Finding shared = first_finding("into_the_next_shared_array");
    CHECK(shared.space == "shared");
    CHECK(shared.argument == "first");
    CHECK(shared.index == 64);
    CHECK(first_finding("past_a_constant").space == "const");
    CHECK(first_finding("dynamic_shared_too_small").shared_bytes_needed == 384 * 4);
    CHECK(contains(first_finding("wrapped_product").message, "in place of 25000000"));
}

TEST_CASE("cpu: a race gives both sides") {
    const Finding race = first_finding("race_of_the_first_and_last_blocks");
    CHECK(
        race.message ==
        "thread (63, 0, 0) of block (5, 0, 0) writes `zeros[0]` and thread (0, 0, 0) of block (0, 0, 0) reads it, with "
        "nothing to order the two");
    REQUIRE(race.notes.size() == 1);
    CHECK(race.notes[0].location.line == race.location.line - 1);
}

TEST_CASE("cpu: without checkers a stray access is still a finding, and no check is claimed") {
    CpuRig rig("faulty.cu");
    rig.supervision.checkers = false;
    const Outcome outcome = rig.run("far_past_the_end");
    CHECK(outcome.findings.at(0).code == Code::out_of_bounds);
    CHECK(outcome.checks.empty());
    CHECK(rig.run("race_between_warps").findings.empty());
}

TEST_CASE("cpu: a kernel that fails or cannot be run has not finished") {
    for (const char* kernel : {"failed_assertion", "trap", "barrier_that_never_fills", "unknown_instruction"})
        CHECK_FALSE(CpuRig("faulty.cu").run(kernel).finished);
}
