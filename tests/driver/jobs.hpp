#pragma once

#include "support/stand_in.hpp"
#include "support/verdicts.hpp"

namespace runner::test {

constexpr const char* screen_every_job = "RUNNER_SMALL_JOB_WARPS=0";

/// A right kernel, whose symbol holds "twice".
constexpr std::string_view twice_source = R"(__global__ void twice(const int* a, int* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = 2 * a[i];
})";

/// For any kernel with the parameters of `twice`. It has 32 blocks.
inline const std::string twice_manifest =
    "params: {n: 1000}\ncover: n\nblockDim: 32\n"
    "args: [{name: a, shape: [n], init: i}, {name: c, shape: [n], expect: 2 * a}, {name: n, value: n}]\n";

/// `twice` under the name "faulty", with a statement added on line 4.
inline std::string twice_with(const std::string& statement) {
    return "__global__ void faulty(const int* a, int* c, int n) {\n"
           "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
           "    if (i < n) c[i] = 2 * a[i];\n    " +
           statement + "\n}";
}

}  // namespace runner::test
