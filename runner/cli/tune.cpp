#include "batch/tune.hpp"

#include "base/lists.hpp"
#include "cli/job_options.hpp"
#include "cli/output.hpp"
#include "result/strict.hpp"

namespace runner {
namespace {

int tune(const Arguments& arguments) {
    TuningRequest request{.pattern = job_from(arguments, Mode::rank),
                          .machine = machine_from(arguments),
                          .shard = shard_from(arguments),
                          .fresh = arguments.has("fresh")};
    const ManifestList list = one_manifest_from(arguments, "tune");
    request.pattern.manifest = ManifestFile(list.manifests.at(0));
    const BudgetOption budget = budget_from(arguments, "configurations").value_or(BudgetOption());
    request.most_configurations = budget.count.value_or(request.most_configurations);
    request.most_seconds = budget.seconds;
    CommandOutput output(arguments);
    output.lines_only = true;
    request.files = output.files();
    Report report = run_tuning(request, output.listener());
    append(report.remarks, list.remarks);
    if (arguments.has("strict")) judge_strictly(report);
    return output.finish(std::move(report));
}

}  // namespace

Command tune_command() {
    std::vector<Option> own = {
        {"budget", "N|TIME",
         "Try at most N configurations (default 2000), or stop after 90s, 5m or 2h; --seed picks them"},
        {"fresh", "", "Do not resume an unfinished run"},
    };
    for (Option& option : comparison_options()) own.push_back(std::move(option));
    return {"tune", "MANIFEST", "Verify and time every configuration, and print the fastest",
            job_options({"timeout", "no-checks", "no-sample", "shard"}, own), tune};
}

}  // namespace runner
