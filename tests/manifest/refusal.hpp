#pragma once

#include <string>

#include "base/error.hpp"

namespace runner::test {

/// "LINE: message | help" of the Error that the action throws, or "accepted".
template <class Action>
std::string refusal_of(const Action& action) {
    try {
        action();
    } catch (const Error& error) {
        return std::to_string(error.location.line) + ": " + error.what() + " | " + error.help;
    }
    return "accepted";
}

}  // namespace runner::test
