// Runs screens on the CPU device, and looks at what they leave for the judge.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "compile/own_ptx.hpp"
#include "job/checking/gpu_checker.hpp"
#include "job/preparation.hpp"
#include "job/run/execution.hpp"
#include "support/support.hpp"

namespace runner::test {
namespace {

struct Screened {
    ScreenOrObstacle made;
    std::optional<Suspects> suspects;

    bool is_clear() const { return suspects && suspects->records.empty() && suspects->classes.empty(); }
    bool has(std::string_view instruction) const { return contains(made.screen->program->ptx, instruction); }
};

/// Screens a run's first launch, and does not make it.
class OnlyScreen final : public LaunchChecker {
public:
    OnlyScreen(const Plan& plan, UtilityKernels& utilities) : plan_(plan), context_{utilities, plan.targets.back()} {}

    Outcome check_and_launch(const PendingLaunch& launch) override {
        result.made = screens_.of(plan_, launch.step);
        if (result.made.screen)
            result.suspects = Screening(context_, *result.made.screen, screens_.results_program(90), launch).run();
        return {};
    }
    void note_filled(Address /*buffer*/) override {}

    Screened result;

private:
    const Plan& plan_;
    ScreenCache screens_{1};
    ScreeningContext context_;
};

/// `body` is that of a kernel with 40 blocks of 64 threads. `in` holds its own indices, and `sum` zeros.
Screened screen_kernel(const std::string& body, const std::string& before = "") {
    const Scratch folder;
    folder.write("k.cu", fmt::format("{}\n__global__ void k(const int* in, int* out, int* sum) {{\n"
                                     "const int t = threadIdx.x, i = blockIdx.x * 64 + t;\n{}\n}}",
                                     before, body));
    const Path manifest =
        folder.write("k.yaml",
                     "source: k.cu\ngridDim: 40\nblockDim: 64\nargs: [{name: in, shape: 2560, init: i}, "
                     "{name: out, shape: 2560}, {name: sum, shape: 2560, init: 0, access: inout}]\n");
    const Job job{.manifest = ManifestFile(manifest)};
    const PreparedJob prepared = compile_data(plan_job(job, std::nullopt), std::nullopt, 1, 1);
    REQUIRE_MESSAGE(prepared.data_plan, describe(result_of(prepared.preparation, 1)));
    DeviceSession session(open_cpu(1), built_in_ptx(verifier_program));
    LoadedPlan loaded(session, *prepared.data_plan, {});
    OnlyScreen checker(prepared.data_plan->plan(), session.utilities);
    loaded.launch(true, &checker);
    return std::move(checker.result);
}

}  // namespace

TEST_CASE("screen: it clears right kernels by itself") {
    for (const char* body : {
             "out[i] = in[i] / (t + 1);",
             "sum[i] += in[i]; __syncthreads(); out[i] = sum[i ^ 63];",
             "__shared__ int s[64]; s[t] = in[i]; __syncthreads();"
             "for (int d = 32; d > 0; d /= 2) { if (t < d) s[t] += s[t + d]; __syncthreads(); } out[i] = s[0];",
             "__shared__ int s[64]; s[t] = in[i]; __syncwarp(); out[i] = s[t ^ 31];",
             "__shared__ int s[8]; if (t < 8) s[t] = 0; __syncthreads(); atomicAdd(&s[in[i] * in[i] % 7], 1);"
             "__syncthreads(); if (t < 8) atomicAdd(&sum[t], s[t]);",
             "__shared__ bool any; if (t == 0) any = false; __syncthreads(); if (in[i] % 3) any = true;"
             "__syncthreads(); out[i] = any;",
             "if (in[i] % 3 == 0) out[atomicAdd(sum, 1)] = i;",
             "int own[8]; for (int k = 0; k < 8; ++k) own[k] = in[(i + k) % 2560]; out[i] = own[in[i] % 8];",
             "out[i] = __shfl_xor_sync(~0u, in[i], 1) + (int)sinf(in[i]) + (int)pow(1.5, in[i] % 9);",
             "(blockIdx.x % 2 ? out : sum)[i] = in[i]; if (i == 99) printf(\"%d\", in[i]);",
         }) {
        const Screened screened = screen_kernel(body);
        INFO(std::string(body), " ", screened.made.obstacle);
        CHECK(screened.is_clear());
    }
}

TEST_CASE("screen: it keeps only what decides an access") {
    const Screened arithmetic = screen_kernel("out[i] = tanhf(in[i] * 0.5f) * 100;");
    CHECK(arithmetic.is_clear());
    CHECK_FALSE(arithmetic.has(".f32"));
    CHECK_FALSE(arithmetic.made.screen->objects[1].is_changed);

    const Screened steered = screen_kernel("sum[i] = in[i] * 0.5f; __syncthreads(); out[i] = in[sum[i ^ 1]];");
    CHECK(steered.is_clear());
    CHECK(steered.has(".f32"));
    CHECK(steered.made.screen->objects[2].is_changed);
}

TEST_CASE("screen: an edit to the arithmetic leaves it as it is") {
    const auto key_for = [](const std::string& value) {
        return screen_kernel("__shared__ int s[64]; s[t] = in[i]; __syncthreads(); out[i] = " + value + ";")
            .made.screen.value()
            .program->key;
    };
    CHECK(key_for("s[63 - t] + 1") == key_for("__popc(s[63 - t]) * 7 ^ 5"));
    CHECK(key_for("s[63 - t] + 1") != key_for("s[62 - t] + 1"));
}

TEST_CASE("screen: it follows pointers through calls and constants") {
    const std::string before =
        "__constant__ int table[4]; struct Pair { const int* p; char c; };\n"
        "__noinline__ __device__ int get(Pair a, int k) { return a.p[k + a.c] + table[k % 4]; }";
    CHECK(screen_kernel("out[i] = get({in, 0}, i) + get({in, -1}, i + 1);", before).is_clear());
    const Screened strays = screen_kernel("out[i] = get({in, 0}, i) + get({in, 1}, i);", before);
    CHECK(strays.suspects.value().records == std::vector<std::int64_t>{39});
}

TEST_CASE("screen: it looks up a pointer that is put together from two halves") {
    CHECK(screen_kernel(R"(int* p; asm("{.reg .b32 a, b; ld.param.v2.u32 {a, b}, [_Z1kPKiPiS1__param_1];"
                                       "mov.b64 %0, {a, b};}" : "=l"(p)); p[i] = t;)")
              .is_clear());
}

TEST_CASE("screen: blocks that do the same are one class") {
    const Screened screened = screen_kernel(
        "__shared__ int s[64]; __pipeline_memcpy_async(&s[t], &in[i], 4); __pipeline_commit();"
        "if (in[i] / 64 != 7) __pipeline_wait_prior(0); __syncthreads(); out[i] = s[63 - t];",
        "#include <cuda_pipeline.h>");
    const std::vector<BlockClass>& classes = screened.suspects.value().classes;
    REQUIRE(classes.size() == 2);
    CHECK(classes[0].records.size() == 39);
    CHECK(classes[1].records == std::vector<std::int64_t>{7});
}

TEST_CASE("screen: it keeps the writes by which a tile's warps wait for each other") {
    const Screened tiles = screen_kernel(
        "__shared__ int s[64]; auto tile = cg::tiled_partition<64>(cg::this_thread_block());"
        "s[t] = in[i]; tile.sync(); out[i] = cg::reduce(tile, s[63 - t], cg::plus<int>());",
        "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\nnamespace cg = cooperative_groups;");
    CHECK(tiles.has("red.and"));  // It lets the tile's other warp go on.
    CHECK(tiles.suspects.value().records.empty());
    CHECK(tiles.suspects.value().classes.size() == 1);
}

TEST_CASE("screen: a tally that does not add up asks for cells") {
    CHECK_FALSE(screen_kernel("out[i == 777 ? 5 : i] = in[i];").suspects);
}

TEST_CASE("screen: what it cannot follow is named") {
    CHECK(screen_kernel("out[i] = f(t);",
                        "__noinline__ __device__ int f(int n) { return n < 2 ? n : f(n / 2) + f(n / 3); }")
              .made.obstacle == "the kernel recurses");
    CHECK(screen_kernel("int* p = (int*)malloc(4); *(volatile int*)p = 1; free(p);").made.obstacle ==
          "the kernel calls `malloc`");
    CHECK(screen_kernel("asm volatile(\"discard.global.L2 [%0], 128;\" :: \"l\"(out));").made.obstacle ==
          "the kernel has the instruction `discard`");
}

}  // namespace runner::test
