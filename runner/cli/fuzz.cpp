#include "batch/fuzz/fuzz.hpp"

#include "base/lists.hpp"
#include "cli/job_options.hpp"
#include "cli/output.hpp"
#include "result/strict.hpp"

namespace runner {
namespace {

int fuzz(const Arguments& arguments) {
    constexpr double default_seconds = 10;
    const BudgetOption budget = budget_from(arguments, "cases").value_or(BudgetOption{.seconds = default_seconds});
    FuzzRequest request{.pattern = job_from(arguments, Mode::run),
                        .machine = machine_from(arguments),
                        .shard = shard_from(arguments),
                        .most_cases = budget.count,
                        .most_seconds = budget.seconds};
    const ManifestList list = one_manifest_from(arguments, "fuzz");
    request.pattern.manifest = ManifestFile(list.manifests.at(0));
    CommandOutput output(arguments);
    request.files = output.files();
    Report report = run_fuzzing(request, output.listener());
    append(report.remarks, list.remarks);
    if (arguments.has("strict")) judge_strictly(report);
    for (const Result& run : report.runs) {
        if (&run != report.runs.data()) output.show("\n");
        output.show(run, true);
    }
    return output.finish(std::move(report));
}

}  // namespace

Command fuzz_command() {
    const Option budget{"budget", "N|TIME", "Try at most N cases, or stop after 90s, 5m or 2h (default 10s)"};
    return {"fuzz", "MANIFEST", "Look for sizes and data that break the kernel",
            job_options({"timeout", "no-fix", "shard"}, {budget}), fuzz};
}

}  // namespace runner
