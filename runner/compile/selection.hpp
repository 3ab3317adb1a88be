#pragma once

#include <string>
#include <vector>

#include "compile/declarations.hpp"
#include "compile/unit.hpp"

namespace runner {

/// The part of a unit that goes to the compiler.
struct Selection {
    std::vector<std::string> texts;        ///< For each file. What is left out has become spaces.
    std::vector<std::vector<Edit>> edits;  ///< For each file, still to be made.
    std::vector<Tokens> kept;
    bool is_whole = true;
};

/// What a compile is for: declarations, and names from outside the source such as template arguments.
struct Roots {
    std::vector<const Declaration*> declarations;
    std::vector<Tokens> mentions;
};

Selection select_all(const Unit& unit);

/// Only the device code, types and constants that the roots reach by name.
Selection select_reached(const Unit& unit, const Declarations& declarations, const Roots& roots);

/// The roots and all that they reach, in the source's order. Host code is never reached.
std::vector<const Declaration*> reached_from(const Declarations& declarations, const Roots& roots);

/// The functions and variables, members included, that NVRTC refuses as they stand.
std::vector<const Declaration*> host_code_in(const std::vector<Declaration>& declarations);

}  // namespace runner
