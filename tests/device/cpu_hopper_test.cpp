#include <doctest/doctest.h>

#include <algorithm>

#include "cpu_rig.hpp"
#include "support/support.hpp"

using namespace runner;
using namespace runner::test;

namespace {

Outcome run_in_clusters(CpuRig& rig, const std::string& kernel) {
    rig.launch.cluster = Dim3{2};
    return rig.run(kernel);
}

Finding first_hopper_finding(const std::string& kernel) {
    CpuRig rig("hopper_faulty.cu");
    const Outcome outcome = run_in_clusters(rig, kernel);
    REQUIRE(!outcome.findings.empty());
    return outcome.findings.front();
}

}  // namespace

TEST_CASE("cpu hopper: correct kernels raise nothing, in full and as a sample") {
    for (const Kernel& kernel : KernelFile::named("hopper_correct.cu").program().kernels) {
        for (const bool checkers : {true, false}) {
            INFO(kernel.name, ", checkers ", checkers);
            CpuRig rig("hopper_correct.cu");
            rig.supervision.checkers = checkers;
            CHECK(describe(run_in_clusters(rig, kernel.name)) == "");
            CHECK(std::ranges::count(rig.output(), 1) == 6 * 64);
        }
        INFO(kernel.name, " as a sample");
        CpuRig rig("hopper_correct.cu", {.lazy = true});
        rig.supervision.sample = Sample{1000000, 3};
        const Outcome sample = run_in_clusters(rig, kernel.name);
        CHECK(describe(sample) == "");
        if (kernel.name == "ring_with_multicast") CHECK(sample.blocks_finished == 4);
    }
}

TEST_CASE("cpu hopper: each faulty kernel raises its findings, on their lines, and no others") {
    const KernelFile& file = KernelFile::named("hopper_faulty.cu");
    for (const Kernel& kernel : file.program().kernels) {
        CpuRig rig("hopper_faulty.cu");
        const Outcome outcome = run_in_clusters(rig, kernel.name);
        INFO(kernel.name, "\n", describe(outcome));
        CHECK(!outcome.findings.empty());
        CHECK(codes_and_lines(outcome) == file.marked_findings(kernel.name));
    }
}

TEST_CASE("cpu hopper: a barrier that cannot complete gives its counts, and the lines behind them") {
    const Finding bytes = first_hopper_finding("expects_too_many_bytes");
    CHECK(bytes.message ==
          "thread (0, 0, 0) of block (0, 0, 0) waits for ever at the mbarrier shared `barrier[0]`: its phase 0 expects "
          "1 arrival and has 1, and expects 512 bytes and has 256");
    CHECK(bytes.notes.at(0).location.line == bytes.location.line - 2);
    CHECK(bytes.notes.at(1).location.line == bytes.location.line - 1);
    CHECK(contains(first_hopper_finding("expects_too_few_bytes").message, "expects 128 bytes and has 256"));

    const Finding arrivals = first_hopper_finding("too_few_arrive");
    CHECK(contains(arrivals.message, "expects 64 arrivals and has 40"));
    CHECK(arrivals.notes.back().location.line == arrivals.location.line + 1);
    CHECK(contains(first_hopper_finding("cluster_barrier_in_a_branch").message, "64 of the cluster's 128 threads"));
}

TEST_CASE("cpu hopper: a block that exits during a bulk load fails, and during a bulk store gets a warning") {
    CHECK(severity_of(first_hopper_finding("exits_during_a_load")) == Severity::error);
    CHECK(severity_of(first_hopper_finding("exits_during_a_store")) == Severity::warning);
}

TEST_CASE("cpu hopper: a finding is at the call of a function that wraps the assembly") {
    const Finding wrapped = first_hopper_finding("waits_through_a_wrapper");
    CHECK(wrapped.notes.back().message == "the instruction is here");
    CHECK(wrapped.notes.back().location.line == wrapped.location.line - 5);
}

TEST_CASE("cpu hopper: what is not supported is named by its feature") {
    CHECK(contains(first_hopper_finding("convolution_copy").message, "tensor copies in im2col mode need a GPU"));
}
