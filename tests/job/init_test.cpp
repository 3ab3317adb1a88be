#include "job/init/init.hpp"

#include <doctest/doctest.h>

#include "base/process.hpp"
#include "support/support.hpp"

using namespace runner;
using namespace runner::test;

namespace {

struct Drafted {
    explicit Drafted(std::string_view source, const std::string& kernel = "", const Settings& set = {})
        : text(draft_manifest({.source = folder.write("k.cu", source), .kernel = kernel, .set = set}).text) {}

    /// With `expect` in the place that was left for it.
    Result run(const std::string& expect = "") {
        if (const std::size_t at = text.find("# expect:"); !expect.empty())
            text.replace(at, text.find('\n', at) - at, "expect: " + expect);
        return run_manifest(folder.write("elsewhere/m.yaml", text));
    }

    Scratch folder;
    std::string text;
};

/// The draft must run as it is, and have these parts.
void check_draft(std::string_view source, std::initializer_list<const char*> parts, const std::string& expect = "") {
    Drafted draft(source);
    const Result result = draft.run(expect);
    INFO(draft.text, describe(result));
    CHECK(result.status == (expect.empty() ? Status::unverified : Status::pass));
    for (const char* part : parts) CHECK_MESSAGE(contains(draft.text, part), std::string(part));
}

}  // namespace

TEST_CASE("init: a draft says where it departs from a bad launch in the source") {
    const std::string kernel =
        "__global__ void k(float* d) { extern __shared__ float s[]; s[threadIdx.x] = d[threadIdx.x]; __syncthreads(); "
        "d[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x]; }\n";
    const auto launched = [&](const char* launch) { return kernel + "int main() { k<<<" + launch + ">>>(0); }"; };
    check_draft(launched("1, 4096, 4096 * sizeof(float)"), {"--block 4096,1,1"});
    check_draft(launched("1, 64, 64"), {"the kernel touched 256", "--shared 64"});
    check_draft(launched("1, 64"), {"--shared 0"});
    CHECK_FALSE(contains(Drafted(launched("1, 64, 64 * sizeof(float)")).text, "The source"));
}

TEST_CASE("init: a product gets its shapes, and passes once it has an expect") {
    Drafted draft(R"(__global__ void gemm(float* A, float* B, float* C, int M, int N, int K) {
        int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
        if (row >= M || col >= N) return;
        float sum = 0;
        for (int k = 0; k < K; ++k) sum += A[row * K + k] * B[k * N + col];
        C[row * N + col] = sum;
    })");
    INFO(draft.text);
    CHECK(contains(draft.text, "{M: 131, N: 67, K: 97}"));
    CHECK(contains(draft.text, "cover: [N, M]"));
    CHECK(contains(draft.text, "# expect: matmul(A, B)  # a guess"));
    CHECK(draft.run().status == Status::unverified);
    CHECK(draft.run("matmul(A, B)").status == Status::pass);
}

TEST_CASE("init: its sizes and signs find bugs") {
    Drafted unguarded(
        "__global__ void k(const float* a, float* b, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; b[i] = "
        "a[i]; }");
    CHECK(contains(unguarded.text, "This draft fails, with out-of-bounds at k.cu:1"));
    CHECK(unguarded.run("a[i]").status == Status::fail);
    Drafted unsigned_only(
        "__global__ void k(const int* a, int* b, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) "
        "b[i] = a[i]; }");
    CHECK(unsigned_only.run("abs(a[i])").status == Status::fail);
}

TEST_CASE("init: every kind of parameter validates as printed") {
    const Drafted draft(R"(#include <cuda_bf16.h>
        struct Matrix { int width, height; float* elements; short taps[2][2]; };
        struct Particle { float x; int id; };
        __constant__ float weights[5];
        __device__ int visits;
        template <class T, int N> __global__ void __launch_bounds__(96)
        k(Matrix m, const Particle* p, T* out, void* any, float (*rows)[N], float2 shift, bool on, int i, size_t, float** table,
          const __nv_bfloat16* n, cudaTextureObject_t image, char c) {
            extern __shared__ float cache[];
            cache[threadIdx.x] = weights[blockIdx.x % 5] * GAIN;
            __syncthreads();
            out[atomicAdd(&visits, 1)] = cache[0];
        })",
                        "k<T, 3>", {{"T", "double"}, {"GAIN", "2.5f"}});
    const Run run = run_runner({"check", draft.folder.write("m.yaml", draft.text)});
    INFO(draft.text, run.out);
    CHECK(run.exit_code == 0);
    for (const char* part :
         {"blockDim: [96]", "sharedMemBytes", "name: weights", "defines: {GAIN: 2.5f}", "type: double"})
        CHECK(contains(draft.text, part));
}

TEST_CASE("init: the command lists kernels, takes its own arguments, and follows the manifest's folder") {
    const Scratch folder;
    const Path source = folder.write(
        "src/k.cu",
        "template <int N> __global__ void a() {}\n__global__ void b() {}\nint main() { a<4><<<1, 1>>>(); }");
    const Run several = run_runner({"init", source});
    CHECK(several.exit_code == 2);
    CHECK(contains(several.err, "`a<int N>`, `b`"));
    const Run own = run_runner({"init", source, "--kernel", "a", "--option=--use_fast_math"});
    CHECK(contains(own.out, "kernel: a<4>\noptions: [--use_fast_math]"));

    const Path manifest = folder.write("manifests/b.yaml", "");
    run_command({"sh", "-c", R"("$0" init "$1" --kernel b > "$2")", runner_binary(), source, manifest});
    CHECK(contains(read_file(manifest).value(), "source: ../src/k.cu\n"));
}

TEST_CASE("init: a tensor map gets its axes and direction from the copies, and its box from the tile") {
    const Drafted draft(R"(#include <cuda.h>
    __global__ void move(const __grid_constant__ CUtensorMap from, const CUtensorMap* to) {
        __shared__ alignas(128) int tile[2][3][8][32];
        __shared__ unsigned long long full;
        const unsigned at = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&full);
        asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0, 0}], [%2];"
                     :: "r"(at), "l"(&from), "r"(barrier));
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {0, 0}], [%1];" :: "l"(to), "r"(at));
    })");
    INFO(draft.text);
    const std::string from = draft.text.substr(0, draft.text.find("name: to")), to = draft.text.substr(from.size());
    CHECK(contains(from, "tensorMap: {box: [3, 8, 32]}"));
    CHECK(contains(from, "init: randint"));
    CHECK(contains(to, "tensorMap: {box: [8, 32]}"));
    CHECK_FALSE(contains(to, "init:"));
    CHECK(run_runner({"check", draft.folder.write("elsewhere/m.yaml", draft.text)}).exit_code == 0);
}

TEST_CASE("init: a block for each row, with as much shared memory as a row") {
    check_draft(R"(__global__ void reverse(float* out, const float* in, int N, int C) {
        extern __shared__ float row[];
        for (int c = threadIdx.x; c < C; c += blockDim.x) row[c] = in[blockIdx.x * C + c];
        __syncthreads();
        for (int c = threadIdx.x; c < C; c += blockDim.x) out[blockIdx.x * C + c] = row[C - 1 - c];
    })",
                {"gridDim: [N]", "shape: [N, C]", "sharedMemBytes: C * 4"}, "in[i0, C - 1 - i1]");
}

TEST_CASE("init: a kernel for whole tiles gets them, and the draft says what it requires") {
    check_draft(R"(__global__ void flip(float* out, const float* in, int rows, int cols) {
        const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
        out[x * rows + y] = in[y * cols + x];
    })",
                {"blockDim: [16, 16]", "cover: [cols, rows]", "shape: [cols, rows]", "rows % 16 == 0", "transpose(in)"},
                "transpose(in)");
}

TEST_CASE("init: strides follow from the rows, and partial sums from the grid") {
    check_draft(R"(__global__ void copy(const float* a, float* b, int m, int n, int lda, int ldb) {
        const int j = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y;
        if (j < n && r < m) b[r * ldb + j] = a[r * lda + j];
    })",
                {"lda: n, ldb: n", "shape: [m, n]"}, "a[i]");
    check_draft(R"(__global__ void count(const float* a, int* partial, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x, total = __syncthreads_count(i < n && a[i] > 0);
        if (threadIdx.x == 0) partial[blockIdx.x] = total;
    })",
                {"cover: [n]", "shape: [gridDim.x]"});
}

TEST_CASE("init: data that indexes stays in range, and does not collide where it is scattered") {
    check_draft(R"(__global__ void gather(const int* ids, const float* table, float* out, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = table[ids[i]];
    })",
                {"randint(0, 16)", "shape: [16]"}, "table[ids[i]]");
    check_draft(R"(__global__ void scatter(const int* to, const float* in, float* out, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[to[i]] = in[i];
    })",
                {"init: i\n", "With other data the kernel raised race at k.cu:3"}, "in[i]");
}

TEST_CASE("init: the source's own launch gives the block and the template's arguments") {
    check_draft(
        R"(template <class T, int WIDTH> __global__ void fill(T* y, T level) { y[threadIdx.y * WIDTH + threadIdx.x] = level; }
        int main() {
            const int side = 24;
            dim3 threads(side, side / 4);
            fill<double, side><<<1, threads>>>(nullptr, 0.25);
        })",
        {"fill<double, 24>", "blockDim: [24, 6]", "shape: [144]", "value: 0.25"}, "level");
}

TEST_CASE("init: a race is not drafted away") {
    const Drafted draft(R"(__global__ void total(const float* a, float* sum, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) *sum += a[i];
    })");
    CHECK(contains(draft.text, "This draft fails, with race at k.cu:3"));
    const Drafted own_launch("__global__ void count(int* n) { ++*n; }\nint main() { count<<<1, 64>>>(nullptr); }");
    CHECK(contains(own_launch.text, "This draft fails, with race at k.cu:1"));
}

TEST_CASE("init: it finds the dialect and the project's headers, and drafts opaque structs") {
    check_draft(R"(template <class T> concept Small = sizeof(T) <= 4;
        template <Small T> __device__ T one() { return 1; }
        __global__ void fill(float* y) { y[threadIdx.x] = one<float>(); })",
                {"options: [-std=c++20]"}, "1");
    check_draft(R"(#include <curand_kernel.h>
        __global__ void draw(curandState* s, float* y) {
            curand_init(threadIdx.x, 0, 0, &s[threadIdx.x]);
            y[threadIdx.x] = curand_uniform(&s[threadIdx.x]);
        })",
                {"access: scratch"});
    const Scratch project;
    project.write("include/lib/one.h", "#define ONE 1\n");
    const Path source = project.write("src/k.cu", "#include <lib/one.h>\n__global__ void k(int* y) { *y = ONE; }");
    CHECK(contains(draft_manifest({.source = source, .folder = project.path()}).text, "include: [include]"));
}
