#pragma once

#include <string>

#include "manifest/expression.hpp"
#include "manifest/manifest.hpp"

namespace runner::manifest {

/// The `params` and `defines`, worked out.
struct SettingValues {
    Scope scope;
    Settings all;      ///< For the report.
    Settings defines;  ///< For the compiler.
    Settings words;    ///< Those that are not numbers.
};

/// An entry may use any other that does not lead back to it. Throws Error (manifest).
SettingValues evaluate_settings(const Manifest& manifest);

/// "scale<T, WIDTH>" with the values of T and WIDTH.
std::string substitute_template_arguments(const std::string& kernel, const SettingValues& settings);

}  // namespace runner::manifest
