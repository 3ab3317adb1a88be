#pragma once

#include <string>
#include <vector>

#include "job/job.hpp"

namespace runner {

struct ManifestList {
    std::vector<Path> manifests;  ///< In the order named; those of a folder sorted by the bytes of their paths.
    std::vector<Path> folders;    ///< Every folder that was searched.
};

/// Expands folders to the .yaml and .yml files below them, hidden ones aside. With filters, it keeps the manifests
/// whose path contains one of these wildcard patterns.
ManifestList list_manifests(const std::vector<Path>& paths, const std::vector<std::string>& filters);
bool is_manifest_name(const Path& path);

/// The jobs that one manifest asks for.
struct Case {
    std::vector<Job> jobs;  ///< One for each of its `sizes`.
    std::optional<Code> raises;
};

/// `sweep` replaces the manifest's own sizes. A manifest that cannot be read gives one job, which will say why.
Case case_of(const Path& manifest, const Job& pattern, const std::vector<Settings>& sweep = {});

/// A copy of the job with these settings on top of its own.
Job with_settings(Job job, const Settings& settings);

}  // namespace runner
