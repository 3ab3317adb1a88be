#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compile/program.hpp"
#include "device/conformance/values.hpp"

namespace runner::conformance {

/// How far an approximate instruction's first result may be from the H100's.
struct Tolerance {
    Kind kind;
    double relative = 0, absolute = 0;
};

/// A kernel that takes the address of its results, then of each input row.
struct Case {
    std::string name;
    std::shared_ptr<const Program> program;
    std::string symbol;
    int block_size = 256;
    std::vector<Kind> inputs;
    int result_rows = 0;
    std::optional<Tolerance> tolerance;
};

/// A file of this folder.
std::string read_own(const std::string& file);
/// Those of a table such as instructions.txt.
std::vector<Case> instruction_cases(const std::string& table);
/// One for each kernel of a .cu file in this folder.
std::vector<Case> kernel_cases(const std::string& file);

}  // namespace runner::conformance
