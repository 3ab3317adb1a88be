// Variables without an initial value, on the CPU device and through a screen.
#include <fmt/core.h>

#include "driver/jobs.hpp"

namespace runner::test {
namespace {

struct UnsetCase {
    const char* statements;
    const char* expect;  ///< What comes out if registers start as 0.
};

StandInJob job_for(const UnsetCase& each) {
    return {fmt::format("__device__ __noinline__ int first_above(const int* a, int n, int limit) {{ int at; "
                        "for (int k = n - 1; k >= 0; --k) if (a[k] > limit) at = k; return at; }}\n"
                        "__global__ void k(const int* a, int* all, int n) {{ const int t = threadIdx.x; "
                        "int* out = all + 32 * blockIdx.x;\n{}\n}}",
                        each.statements),
            fmt::format("gridDim: 2\nblockDim: 32\nargs: [{{name: a, shape: 32, init: i + 1}}, {{name: out, shape: "
                        "[2, 32], expect: \"{}\"}}, {{name: n, value: 20}}]\n",
                        each.expect)};
}

}  // namespace

TEST_CASE("unset variables: using one is an error on both devices, though the output is right") {
    constexpr UnsetCase cases[] = {
        {"int top; for (int k = 0; k < n; ++k) top = max(top, a[k]); out[t] = top;", "20"},
        {"float sum; for (int k = 0; k < n; ++k) sum += a[k]; out[t] = sum;", "210"},
        {"int count; for (int k = 0; k < n; ++k) if (a[k] > 5) ++count; out[t] = count;", "15"},
        {"int bits; for (int k = 0; k < n; ++k) bits |= a[k]; out[t] = bits;", "31"},
        {"int v; if (t < n) v = a[t]; out[t] = v;", "i1 < 20 ? i1 + 1 : 0"},
        {"int v; if (t < n) v = a[t]; for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d); out[t] = v;", "210"},
        {"__shared__ int s[32]; int v; if (t < n) v = a[t]; s[t] = v; __syncthreads(); out[t] = s[31];", "0"},
        {"out[t] = first_above(a, n, 0); out[t] += first_above(a, n, 99);", "0"},
    };
    for (const UnsetCase& each : cases) {
        INFO(std::string(each.statements));
        StandInJob job = job_for(each);
        job.environment = {screen_every_job};
        for (const char* device : {"cpu", "gpu"})
            check_raises(job.run({"--no-fix", "--device", device}), Code::uninitialized_read, "has no value yet");
    }
}

TEST_CASE("unset variables: one may be copied and computed with, if the result is dropped") {
    constexpr UnsetCase cases[] = {
        {"int last, sum = 0; for (int k = 0; k < n; ++k) { if (k) sum += a[k] - last; last = a[k]; } out[t] = sum;",
         "19"},
        {"int v; if (t < n) v = a[t]; __syncthreads(); out[t] = t < n ? 2 * v : 0;", "i1 < 20 ? 2 * i1 + 2 : 0"},
        {"int v; if (t == 0) v = a[n]; out[t] = __shfl_sync(~0u, v, 0) + t;", "21 + i1"},
        {"int v; if (t < n) v = a[t]; int sum = v; for (int d = 1; d < 32; d *= 2) { int up = __shfl_up_sync(~0u, sum, "
         "d); if (t >= d) sum += up; } out[t] = t <= n ? sum - v : 0;",
         "i1 <= 20 ? i1 * (i1 + 1) / 2 : 0"},
        {"out[t] = first_above(a, n, 3) + first_above(a, n, 5);", "8"},
    };
    for (const UnsetCase& each : cases) {
        INFO(std::string(each.statements));
        StandInJob job = job_for(each);
        check_passes(job.run({"--device", "cpu"}));
        job.environment = {screen_every_job};
        check_passes(job.run());
    }
}

}  // namespace runner::test
