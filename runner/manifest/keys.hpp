#pragma once

#include <string>
#include <vector>

// The keys of each mapping, and the words that some of them take. A test holds the JSON Schema and the manual to these.
namespace runner::manifest::keys {

using Words = std::vector<std::string>;

inline Words with_launch(Words others) {
    others.insert(others.end(), {"gridDim", "blockDim", "cover", "sharedMemBytes", "clusterDim", "cooperative"});
    return others;
}

inline const Words top =
    with_launch({"source", "kernel", "params", "defines", "args", "include", "options", "globals", "buffers", "steps",
                 "baseline", "tune", "sizes", "raises", "timeout", "work", "target"});
inline const Words step = with_launch({"kernel", "args", "repeat", "swap"});
inline const Words argument = {"name",  "type",      "value",  "shape", "init",  "expect", "check",
                               "where", "tolerance", "access", "save",  "alias", "fields", "texture"};
inline const Words file = {"file"};
inline const Words sum = {"sum"};
inline const Words plugin = with_launch({"plugin", "args"});
inline const Words reference = with_launch({"kernel", "source", "args"});
inline const Words tolerance = {"rtol", "atol"};
inline const Words texture = {"filter", "address", "normalized"};
inline const Words tune = {"space", "where"};
inline const Words work = {"bytes", "operations"};

// In the order of the plan's enumerations.
inline const Words access = {"in", "out", "inout", "scratch"};
inline const Words address = {"clamp", "wrap", "mirror", "border"};
inline const Words filter = {"point", "linear"};

}  // namespace runner::manifest::keys
