#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "batch/manifest_list.hpp"
#include "batch/suite.hpp"
#include "cli/command.hpp"

// The options that several commands share, and their meaning. These throw Error (usage).
namespace runner {

/// Those that make a job, then the named ones of "timeout", "no-checks", "no-fix", "shard", "filter" and "fail-fast",
/// then the command's own, then --strict and those for reports.
std::vector<Option> job_options(std::initializer_list<std::string_view> shared, std::vector<Option> own = {});

Job job_from(const Arguments& arguments, Mode mode);
Machine machine_from(const Arguments& arguments);
std::optional<Shard> shard_from(const Arguments& arguments);
SuiteRequest suite_from(const Arguments& arguments, Mode mode);
/// The one operand of a command that takes no folder.
ManifestList one_manifest_from(const Arguments& arguments, std::string_view command);

/// One of the two is set.
struct BudgetOption {
    std::optional<std::size_t> count;
    std::optional<double> seconds;
};

/// --budget, if it is given. `counted_things` are what a number counts: "cases".
std::optional<BudgetOption> budget_from(const Arguments& arguments, std::string_view counted_things);

[[noreturn]] void refuse_value(const std::string& option, const std::string& value, std::string_view wanted,
                               const std::string& help = {});

}  // namespace runner
