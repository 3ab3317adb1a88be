#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/code.hpp"

namespace runner {

struct Location {
    std::string file;  ///< Empty when there is no place to point at.
    int line = 0;      ///< From 1; 0 when unknown.
    int column = 0;

    bool operator==(const Location&) const = default;
};

/// A problem that ends a job. It becomes a finding where the job's result is put together.
class Error : public std::runtime_error {
public:
    Error(Code code, const std::string& message, Location location = {}, std::string help = {})
        : std::runtime_error(message), code(code), location(std::move(location)), help(std::move(help)) {}

    Code code;
    Location location;
    std::string help;
};

}  // namespace runner
