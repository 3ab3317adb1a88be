#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "compile/program.hpp"

// All of these are cached on disk and safe from several threads and processes at once. Two that want the same thing
// compile it once: the second waits.
namespace runner {

/// Code that does not compile.
class CompileError : public Error {
public:
    explicit CompileError(std::vector<Finding> all, std::vector<std::string> inputs = {})
        : Error(all.at(0).code, all[0].message, all[0].location, all[0].help),
          findings(std::move(all)),
          inputs(std::move(inputs)) {}

    std::vector<Finding> findings;    ///< The first few errors, each at its own place.
    std::vector<std::string> inputs;  ///< The files read or looked for: an edit to one may mend it.
};

/// A name from the manifest, with the place to blame if the source has no such thing.
struct Wanted {
    std::string name;
    Location location;
};

struct SourceRequest {
    Path source;
    Location location;              ///< Of the `source` key.
    std::vector<Wanted> kernels;    ///< An empty name means the file's only kernel.
    std::vector<Wanted> variables;  ///< `globals`
    std::vector<Wanted> types;      ///< Those that `holds` names.
    Settings defines;
    std::vector<Path> include_folders;
    std::vector<std::string> options;
    int architecture = 90;
    bool wants_cubin = true;
};

/// A user's .cu file, host code and all, to PTX and a cubin with line information.
std::shared_ptr<const Program> compile_source(const SourceRequest& request);

struct GeneratedRequest {
    /// Device code only. Its #line directives place errors. Its kernels are extern "C", and Program::kernels stays
    /// empty.
    std::string text;
    std::vector<std::pair<std::string, std::string>> headers;  ///< Name and text, for #include.
    std::vector<Path> include_folders;  ///< What is included from these is part of the key and of Program::inputs.
    int architecture = 90;
    bool wants_cubin = true;  ///< The CPU device needs only the PTX.
};

/// All of a request but its target, for a cache key. `kind` says what it is compiled by and for.
std::vector<std::string> key_parts(const GeneratedRequest& request, std::string kind);

/// Code that the runner put together, plugins included. Unannotated functions are device functions.
std::shared_ptr<const Program> compile_generated(const GeneratedRequest& request);

struct HostLibrary {
    std::string key;
    std::string image;  ///< The bytes of a shared object.
    std::vector<std::string> inputs;
};

/// C++20 to an optimised shared object for this machine, with $CXX or else c++. `architecture` is not used.
std::shared_ptr<const HostLibrary> compile_host(const GeneratedRequest& request);

}  // namespace runner
