#pragma once

#include <string_view>

/// Each target defines it. It returns for any input: a refusal is caught there, and all else is a fault.
void try_input(std::string_view input);
