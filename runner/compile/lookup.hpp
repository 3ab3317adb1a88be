#pragma once

#include <string>
#include <vector>

#include "compile/compiler.hpp"
#include "compile/declarations.hpp"
#include "compile/unit.hpp"

// From the names in a manifest to the declarations in a source. Failures are CompileErrors that list what there is.
namespace runner {

struct FoundKernel {
    std::string name;     ///< As the user would write it.
    std::string address;  ///< A C++ expression.
    /// The definitions that it may be: more than one for overloads and specialisations.
    std::vector<const Declaration*> definitions;
};

/// `wanted` is "k", "ns::k<float, 4>", an overload as "k(float*, int)", a mangled name, or empty for the only kernel.
FoundKernel find_kernel(const Unit& unit, const Declarations& declarations, const Wanted& wanted);

struct FoundVariable {
    std::string name;  ///< With its namespaces.
    const Declaration* declaration = nullptr;
};

FoundVariable find_variable(const Unit& unit, const Declarations& declarations, const Wanted& wanted);

/// Kernels with bodies, less specialisations: those of the source itself, or if it has none, those of its headers.
std::vector<const Declaration*> own_kernels(const Declarations& declarations);

/// What `kernel:` must be to pick it, with a template's parameters in place of its arguments.
std::string label_of(const Declaration& kernel, const Declarations& declarations);

/// A __device__ or __constant__ variable.
bool is_device_variable(const Declaration& declaration);

}  // namespace runner
