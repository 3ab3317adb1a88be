#include "batch/shards.hpp"

#include <doctest/doctest.h>

#include "batch/fixture.hpp"

using namespace runner;
using namespace runner::test;

namespace {

/// A shard of a tuning with one run.
NamedReport tuned(int index, int count, const std::string& gpu, double microseconds, Status status = Status::pass) {
    const Result run{.manifest = "m.yaml", .status = status, .device = {"gpu", gpu}, .timing = Timing{{microseconds}}};
    const std::string name = std::to_string(index);
    return {name + ".json",
            {.command = "tune",
             .runs = {run},
             .shard = Shard{index, count, "whole", {index}},
             .rankings = {{0}},
             .winner_lines = {"params: {K: " + name + "}"}}};
}

}  // namespace

TEST_CASE("shards: merged, they are the local run") {
    const Project project;
    project.manifest("a.yaml", sound, "sizes: {n: [1, 2, 3]}");
    project.manifest("b.yaml", wrong, "sizes: {n: [1, 2]}\nraises: mismatch");
    project.manifest("c.yaml", wrong);
    std::vector<std::string> merge = {"merge"};
    for (const std::string shard : {"2", "0", "5", "1", "4", "3"}) {
        merge.push_back(project.path() / (shard + ".json"));
        run_runner({project.path(), "--no-fix", "--shard", shard + "/6", "--json", merge.back()});
    }
    const Reported local = run_for_report({project.path(), "--no-fix"}), merged = run_for_report(merge);
    REQUIRE(statuses(merged.report) == "pass pass pass pass pass fail");
    CHECK(merged.exit_code == local.exit_code);
    CHECK(merged.report.complete);
    for (std::size_t i = 0; i < local.report.runs.size(); ++i) {
        CHECK(merged.report.runs[i].manifest == local.report.runs[i].manifest);
        CHECK(merged.report.runs[i].settings == local.report.runs[i].settings);
    }

    run_runner({project.path(), "--seed", "2", "--shard", "3/6", "--json", merge.back()});
    const Run mixed = run_runner(merge);
    CHECK(mixed.exit_code == 2);
    CHECK(contains(mixed.err, "do not belong together"));
}

TEST_CASE("shards: missing, repeated and unfinished ones are named") {
    NamedReport unfinished = tuned(3, 4, "A", 1);
    unfinished.report.complete = false;
    const Report merged = merge_reports({tuned(0, 4, "A", 1), unfinished, tuned(0, 4, "A", 1, Status::fail)});
    REQUIRE(merged.findings.size() == 3);
    CHECK(contains(merged.findings[0].message, "shard 0/4 is repeated"));
    CHECK(contains(merged.findings[1].message, "shards 1/4, 2/4 are missing"));
    CHECK(contains(merged.findings[2].message, "shard 3/4 (3.json) is unfinished"));
    CHECK(statuses(merged) == "fail pass");
    CHECK(!merged.complete);
    CHECK(exit_code_of(merged) == 2);
    CHECK_THROWS_AS(merge_reports({tuned(0, 2, "A", 1), tuned(1, 3, "A", 1)}), Error);
}

TEST_CASE("shards: unlike GPUs are ranked apart, and only passes are ranked") {
    const Report merged = merge_reports(
        {tuned(0, 4, "A", 9), tuned(1, 4, "B", 1), tuned(2, 4, "A", 5), tuned(3, 4, "A", 2, Status::unverified)});
    CHECK(merged.rankings == std::vector<std::vector<int>>{{2, 0}, {1}});
    CHECK(merged.winner_lines == std::vector<std::string>{"# A", "params: {K: 2}", "# B", "params: {K: 1}"});
    CHECK(merge_reports({{"again.json", merged}}).winner_lines == merged.winner_lines);
}
