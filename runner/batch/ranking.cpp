#include "batch/ranking.hpp"

#include <algorithm>
#include <map>

namespace runner {

bool can_be_ranked(const Result& run) { return run.status == Status::pass && run.device.kind == "gpu" && run.timing; }

std::vector<std::vector<int>> rank(const std::vector<Result>& runs) {
    std::map<std::string, std::vector<int>> by_model;
    for (int index = 0; index < std::ssize(runs); ++index)
        if (can_be_ranked(runs[index])) by_model[runs[index].device.name].push_back(index);
    std::vector<std::vector<int>> rankings;
    for (auto& [model, indices] : by_model) {
        std::ranges::stable_sort(indices, {}, [&](int index) { return runs[index].timing->warm.median_us; });
        rankings.push_back(std::move(indices));
    }
    return rankings;
}

}  // namespace runner
