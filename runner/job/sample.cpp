#include "job/sample.hpp"

#include "job/workspace.hpp"

namespace runner {
namespace {

// The budget in instructions decides what is sampled. This only ends what that cannot, such as a costly `init`.
constexpr double most_seconds = 5;

}  // namespace

void run_sample(const RecipeBook& book, const Sample& sample, int threads, const ProgressCallback& progress,
                Result& result) {
    const auto give_up = [&](const std::string& cause) {
        result.remarks.push_back("The CPU checkers did not run: " + cause + ".");
    };
    if (progress) progress({"checking some blocks on the CPU"});
    const std::unique_ptr<CpuDevice> device = open_cpu(threads);
    Toolbox toolbox(*device, {});
    toolbox.patience = {most_seconds, false};
    // Pieces are filled on the executor's threads, so only a host plugin's announcement is passed on.
    toolbox.progress = [&](const Progress& now) {
        if (progress && !now.fraction) progress(now);
    };
    Store store;
    Producer producer(toolbox, store, book);
    producer.go_lazy(*device, most_seconds);
    try {
        Workspace workspace(producer);
        workspace.reset(poison);
        Outcome outcome =
            workspace.run({.timeout_seconds = most_seconds, .timeout_spares_progress = false, .sample = sample});
        if (producer.gave_up()) return give_up("the inputs could not be computed there in time");
        for (const Finding& finding : outcome.findings)
            if (exit_code_of(finding.code) != 1) return give_up(finding.message);
        std::erase_if(outcome.findings, [](const Finding& finding) { return finding.code == Code::timeout; });
        for (const std::string& check : outcome.checks) result.checks.push_back(check + ":sample");
        result.findings.insert(result.findings.end(), outcome.findings.begin(), outcome.findings.end());
        if (has_error(outcome.findings)) result.kernel_output = outcome.printed;
    } catch (const Error& error) {
        give_up(error.what());
    }
}

}  // namespace runner
