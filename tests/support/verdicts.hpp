#pragma once

#include <doctest/doctest.h>

#include "support/support.hpp"

namespace runner::test {

inline void check_passes(const Result& result) {
    INFO(describe(result));
    CHECK(result.status == Status::pass);
}

/// `part` must be in the finding's message or in the name of its file.
inline void check_raises(const Result& result, Code code, std::string_view part = "") {
    INFO(describe(result));
    const Finding* finding = find_finding(result, code);
    CHECK(exit_code_of(result) == exit_code_of(code));
    CHECK((finding && contains(finding->message + " " + finding->location.file, part)));
}

}  // namespace runner::test
