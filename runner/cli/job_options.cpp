#include "cli/job_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "cli/output.hpp"
#include "launch/target.hpp"

namespace runner {
namespace {

constexpr std::uint64_t most_jobs = 1024, most_shards = 1'000'000, most_gpus = 1024;

/// 0 unless the text ends in a unit of time.
double seconds_in_unit_of(const std::string& text) {
    if (text.ends_with('s')) return 1;
    if (text.ends_with('m')) return 60;
    if (text.ends_with('h')) return 3600;
    return 0;
}

/// The values of an option that takes two words with `=` between them.
Settings pairs_of(const Arguments& arguments, const std::string& option, std::string_view form) {
    Settings pairs;
    for (const std::string& text : arguments.values(option)) {
        const std::size_t equals = text.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) refuse_value(option, text, form);
        pairs.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
    return pairs;
}

Checking checking_from(const Arguments& arguments, Mode mode) {
    if (arguments.has("no-checks")) return Checking::none;
    if (arguments.has("no-sample")) return Checking::only_on_cpu;
    // A tuning checks its leaders whole in any case.
    return mode == Mode::rank && !arguments.has("strict") ? Checking::sample : Checking::whole;
}

}  // namespace

void refuse_value(const std::string& option, const std::string& value, std::string_view wanted,
                  const std::string& help) {
    throw Error(Code::usage, fmt::format("--{} takes {}, not `{}`", option, wanted, value), {}, help);
}

std::vector<Option> job_options(std::initializer_list<std::string_view> shared, std::vector<Option> own) {
    std::vector<Option> options = {
        {"device", "DEVICE", "auto (a GPU if there is one, else the CPU), gpu, gpu:N or cpu"},
        {"target", "NAME", "Validate against this GPU or capability too, such as h100 or sm_86"},
        {"set", "NAME=VALUE", "Override a params or defines entry; may be repeated", true},
        {"grid", "X,Y,Z", "Override gridDim", true},
        {"block", "X,Y,Z", "Override blockDim", true},
        {"shared", "BYTES", "Override sharedMemBytes", true},
        {"kernel", "NAME", "Pick or override the kernel", true},
        {"seed", "N", "The seed of random inputs (default 1)"},
        {"jobs", "N", "Use N cores (default: all)"},
    };
    const Option others[] = {
        {"timeout", "SECONDS", "End a run, or a compile, that takes longer"},
        {"no-checks", "", "Run no checker; outputs are still verified"},
        {"no-sample", "", "The same, but only on a GPU"},
        {"data", "BUFFER=PATTERN", "Give its random numbers a pattern, such as ties or masked; may be repeated", true},
        {"no-fix", "", "Do not look for a launch that works"},
        {"shard", "K/N", "Do part K of N; K counts from 0"},
        {"filter", "PATTERN", "Only manifests whose path contains this (* and ? are wildcards); may be repeated", true},
        {"fail-fast", "", "Stop at the first failure"},
        {"suite", "", "Treat a single manifest as a suite, where one with `raises` passes by raising that"},
    };
    for (const Option& option : others)
        if (std::ranges::count(shared, option.name) > 0) options.push_back(option);
    for (Option& option : own) options.push_back(std::move(option));
    options.push_back(strict_option());
    for (Option& option : report_options()) options.push_back(std::move(option));
    return options;
}

Job job_from(const Arguments& arguments, Mode mode) {
    Job job{.overrides = {.kernel = arguments.value("kernel"),
                          .grid = arguments.value("grid"),
                          .block = arguments.value("block"),
                          .shared = arguments.value("shared")},
            .mode = mode,
            .target = arguments.value("target"),
            .checking = checking_from(arguments, mode),
            .propose_fixes = !arguments.has("no-fix")};
    if (job.target) find_target(*job.target);  // A wrong name is one mistake, not one for each manifest.
    job.overrides.set = pairs_of(arguments, "set", "NAME=VALUE");
    job.overrides.data = pairs_of(arguments, "data", "BUFFER=PATTERN");
    if (const auto text = arguments.value("seed")) {
        const auto seed = whole_number(*text);
        if (!seed) refuse_value("seed", *text, "a whole number from 0 to 2^64 - 1");
        job.seed = *seed;
    }
    if (const auto text = arguments.value("timeout")) {
        job.timeout_seconds = finite_number(*text);
        if (job.timeout_seconds.value_or(0) <= 0) refuse_value("timeout", *text, "a number of seconds above 0");
    }
    return job;
}

Machine machine_from(const Arguments& arguments) {
    Machine machine{.device = {.threads = core_count()}, .every_gpu = true};
    if (const auto text = arguments.value("jobs")) {
        const std::uint64_t jobs = whole_number(*text).value_or(0);
        if (jobs < 1 || jobs > most_jobs) refuse_value("jobs", *text, fmt::format("a number from 1 to {}", most_jobs));
        machine.device.threads = static_cast<int>(jobs);
    }
    const std::string device = arguments.value("device").value_or("auto");
    const std::uint64_t gpu =
        device.starts_with("gpu:") ? whole_number(device.substr(4)).value_or(most_gpus) : most_gpus;
    if (device == "cpu") {
        machine.device.kind = DeviceChoice::Kind::cpu;
    } else if (device == "gpu") {
        machine.device.kind = DeviceChoice::Kind::gpu;
    } else if (gpu < most_gpus) {
        machine.device.kind = DeviceChoice::Kind::gpu;
        machine.device.gpu = static_cast<int>(gpu);
        machine.every_gpu = false;
    } else if (device != "auto") {
        refuse_value("device", device, "auto, gpu, gpu:N or cpu", suggest_spelling(device, {"auto", "gpu", "cpu"}));
    }
    return machine;
}

std::optional<Shard> shard_from(const Arguments& arguments) {
    const auto text = arguments.value("shard");
    if (!text) return std::nullopt;
    const std::size_t slash = text->find('/');
    const auto index = whole_number(text->substr(0, slash));
    const auto count = slash == std::string::npos ? std::nullopt : whole_number(text->substr(slash + 1));
    if (!index || !count || *index >= *count || *count > most_shards)
        refuse_value("shard", *text, "K/N with K from 0 to N - 1", "four shards are 0/4, 1/4, 2/4 and 3/4");
    return Shard{static_cast<int>(*index), static_cast<int>(*count)};
}

std::optional<BudgetOption> budget_from(const Arguments& arguments, std::string_view counted_things) {
    const auto text = arguments.value("budget");
    if (!text) return std::nullopt;
    const double time = finite_number(text->substr(0, text->size() - 1)).value_or(0) * seconds_in_unit_of(*text);
    const std::uint64_t count = whole_number(*text).value_or(0);
    if (time > 0) return BudgetOption{.seconds = time};
    if (count > 0) return BudgetOption{.count = count};
    refuse_value("budget", *text, fmt::format("a number of {}, or a time such as 90s, 5m or 2h", counted_things));
}

ManifestList one_manifest_from(const Arguments& arguments, std::string_view command) {
    const Path named = arguments.operands[0];
    if (std::error_code ignored; std::filesystem::is_directory(named, ignored))
        throw Error(Code::usage,
                    fmt::format("{} is a folder, and `runner {}` takes one manifest", named.string(), command));
    return list_manifests({named}, {});
}

SuiteRequest suite_from(const Arguments& arguments, Mode mode) {
    return {.paths = {arguments.operands.begin(), arguments.operands.end()},
            .filters = arguments.values("filter"),
            .pattern = job_from(arguments, mode),
            .machine = machine_from(arguments),
            .shard = shard_from(arguments),
            .fail_fast = arguments.has("fail-fast"),
            .is_suite = arguments.has("suite"),
            .strict = arguments.has("strict")};
}

}  // namespace runner
