#include "result/result.hpp"

#include <algorithm>

namespace runner {
namespace {

int highest_exit_code(const std::vector<Finding>& findings) {
    int highest = 0;
    for (const Finding& finding : findings) highest = std::max(highest, exit_code_of(finding.code));
    return highest;
}

}  // namespace

Status status_of(const std::vector<Finding>& findings, Status otherwise) {
    const Status by_exit_code[] = {otherwise, Status::fail, Status::error, Status::rejected, Status::error};
    return by_exit_code[highest_exit_code(findings)];
}

int exit_code_of(const Result& result) {
    switch (result.status) {
        case Status::fail: return 1;
        case Status::rejected: return 3;
        case Status::error: return std::max(highest_exit_code(result.findings), 2);
        default: return 0;
    }
}

std::string_view name_of(Status status) {
    constexpr std::string_view names[] = {"pass", "unverified", "valid", "fail", "rejected", "error"};
    return names[static_cast<int>(status)];
}

}  // namespace runner
