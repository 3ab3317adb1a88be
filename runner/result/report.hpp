#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "result/progress.hpp"
#include "result/result.hpp"

namespace runner {

/// The version of a file that a shard read, or looked for.
struct FileVersion {
    std::string path;      ///< From the folder of the first manifest, so that it is the same on every machine.
    std::string digest;    ///< Of its contents. Empty if there was no such file.
    bool changed = false;  ///< It was written while the shard ran, so its runs may have seen another version.
};

struct Shard {
    int index = 0, count = 1;
    std::string whole;           ///< A digest of the suite or sweep, the same in all its shards.
    std::vector<int> positions;  ///< Of each run, among those of all shards.
    /// A digest of the text of every manifest of the suite and of their sources. Empty in reports of release 0.1.
    std::string sources;
    std::vector<FileVersion> files;  ///< Behind this shard's own runs.
};

/// What became of the cases that a fuzzing tried, each counted once.
struct FuzzSummary {
    std::int64_t passed = 0, failed = 0;
    std::int64_t fragile = 0;  ///< They failed on data outside the manifest's ranges.
    std::int64_t skipped_by_requires = 0;
    std::int64_t skipped_by_manifest = 0;   ///< It has no launch for them, or verifies nothing at that size.
    std::int64_t skipped_by_reference = 0;  ///< It refused them, or its answer is not finite.
    double seconds = 0;                     ///< Wall time. For merged shards, that of the longest.
};

/// All that one command found.
struct Report {
    std::string command = "run";  ///< "run", "check", "bench", "tune", "fuzz" or "profile".
    std::vector<Result> runs;
    std::optional<Shard> shard;
    bool complete = true;             ///< False if it was interrupted, or if a merge lacked a shard.
    std::vector<std::string> varied;  ///< The settings that a sweep changed between runs.
    /// For tune: indices into `runs` of the passes, fastest first. One list for each model of GPU.
    std::vector<std::vector<int>> rankings;
    std::vector<std::string> winner_lines;  ///< For tune: the winner as manifest lines.
    std::vector<Finding> findings;          ///< About the command as a whole, such as a missing shard.
    std::vector<std::string> remarks;       ///< Plain sentences about the command as a whole.
    std::optional<FuzzSummary> fuzz;
};

/// Whether it is a tuning that tried some configurations, of which none passed.
bool is_tuning_without_pass(const Report& report);
/// The highest of the runs and findings. In a tuning, the runs count only if none passed.
int exit_code_of(const Report& report);

/// The JSON report. Every member survives a round trip, so it is also what processes send each other.
std::string to_json(const Report& report);
std::string to_json(const Result& result);  ///< On one line.
std::string to_json(const Progress& progress);
/// These throw Error (usage), naming `file`, on text that is no such thing.
Report report_from_json(std::string_view text, const std::string& file);
Result result_from_json(std::string_view text, const std::string& file = {});
Progress progress_from_json(std::string_view text);
/// None unless the text is a list of strings.
std::optional<std::vector<std::string>> strings_from_json(std::string_view text);

}  // namespace runner
