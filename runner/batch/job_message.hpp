#pragma once

#include <string>
#include <string_view>

#include "job/job.hpp"

namespace runner {

/// A job as it travels to a worker.
std::string to_message(const Job& job);
Job job_from_message(std::string_view message);

}  // namespace runner
