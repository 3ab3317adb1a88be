// What the driver and NVRTC cost with nothing around them, and how the driver reports faults: `floor MODE`.
#include <cuda.h>
#include <nvrtc.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>
#include <vector>
using std::string;
static double now() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}
static const char* name(CUresult r) {
    const char* s;
    cuGetErrorName(r, &s);
    return s;
}
#define CK(x)                                 \
    do {                                      \
        if (CUresult r_ = (x)) {              \
            printf("%s: %s\n", #x, name(r_)); \
            fflush(stdout);                   \
            _exit(1);                         \
        }                                     \
    } while (0)
static string slurp(const char* p) {
    std::stringstream s;
    s << std::ifstream(p).rdbuf();
    return s.str();
}
static string compile(const string& src, std::vector<string> opts = {}) {
    nvrtcProgram p;
    nvrtcCreateProgram(&p, src.c_str(), "k.cu", 0, nullptr, nullptr);
    opts.push_back("-arch=sm_90");
    opts.push_back("-no-cache");
    std::vector<const char*> o;
    for (auto& s : opts) o.push_back(s.c_str());
    size_t n;
    if (nvrtcCompileProgram(p, o.size(), o.data())) {
        nvrtcGetProgramLogSize(p, &n);
        string l(n, 0);
        nvrtcGetProgramLog(p, l.data());
        puts(l.c_str());
        fflush(stdout);
        _exit(1);
    }
    nvrtcGetCUBINSize(p, &n);
    string bin(n, 0);
    nvrtcGetCUBIN(p, bin.data());
    nvrtcDestroyProgram(&p);
    return bin;
}
static CUcontext ctx;
static void start() {
    CK(cuInit(0));
    CK(cuDevicePrimaryCtxRetain(&ctx, 0));
    CK(cuCtxSetCurrent(ctx));
}
static CUfunction load(const string& bin, const char* k) {
    CUmodule m;
    CUfunction f;
    CK(cuModuleLoadData(&m, bin.data()));
    CK(cuModuleGetFunction(&f, m, k));
    return f;
}
static CUdeviceptr alloc(size_t n) {
    CUdeviceptr p;
    CK(cuMemAlloc(&p, n));
    CK(cuMemsetD8(p, 0, n));
    return p;
}
static double median(std::vector<double> v) {
    std::sort(v.begin(), v.end());
    return v[v.size() / 2];
}
static const char* small = R"(
extern "C" __global__ void sub(const float* a, const float* b, float* c, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) c[i] = a[i] - b[i]; }
extern "C" __global__ void poke(float* c, long long i) { c[i] = 1; }
extern "C" __global__ void __launch_bounds__(128) bounded(float* c, long long i) { c[i] = 1; }
extern "C" __global__ void hold(volatile int* go) { while (!*go) {} }
extern "C" __global__ void fat(float* c, long long n) { float r[100]; for (int i = 0; i < 100; ++i) r[i] = c[i + threadIdx.x];
  for (int k = 0; k < n; ++k) for (int i = 0; i < 100; ++i) r[i] = r[i] * r[(i + 7) % 100] + 1; for (int i = 0; i < 100; ++i) c[i + threadIdx.x] = r[i]; })";

int main(int argc, char** argv) {
    const string mode = argv[1];
    const double t0 = now();
    if (mode == "context" || mode == "context-exit") {
        CK(cuInit(0));
        double t1 = now();
        start();
        if (argc > 2) printf("cuInit %.0f ms, context %.0f ms\n", t1 - t0, now() - t1);
        if (mode == "context-exit") {
            fflush(stdout);
            _exit(0);
        }
    } else if (mode == "serial" || mode == "overlap") {
        string bin, src = slurp("matmul.cu");
        std::thread t([&] { bin = compile(src); });
        if (mode == "serial") t.join();
        start();
        if (t.joinable()) t.join();
        int n = 1024;
        auto a = alloc(4 * n * n), b = alloc(4 * n * n), c = alloc(4 * n * n);
        void* args[] = {&a, &b, &c, &n};
        CK(cuLaunchKernel(load(bin, "matmul"), 64, 64, 1, 16, 16, 1, 0, 0, args, 0));
        CK(cuCtxSynchronize());
        _exit(0);
    } else if (mode == "threads" || mode == "processes") {
        string src = slurp("matmul.cu");
        int w = atoi(argv[2]);
        const int jobs = 64;
        auto work = [&](int k) {
            for (int j = k; j < jobs; j += w)
                compile(src, {"-DUNROLL=" + std::to_string(1 + j % 16), "-DSALT=" + std::to_string(j)});
        };
        if (mode == "threads") {
            std::vector<std::thread> ts;
            for (int k = 0; k < w; ++k) ts.emplace_back(work, k);
            for (auto& t : ts) t.join();
        } else {
            for (int k = 0; k < w; ++k)
                if (!fork()) {
                    work(k);
                    _exit(0);
                }
            while (wait(nullptr) > 0) {
            }
        }
        printf("%d compiles, %d %s: %.0f ms\n", jobs, w, mode.c_str(), now() - t0);
    } else if (mode == "time" || mode == "once") {
        start();
        string bin = compile(small);
        auto f = load(bin, "sub"), hold = load(bin, "hold");
        CUstream s;
        CK(cuStreamCreate(&s, CU_STREAM_NON_BLOCKING));
        CUevent e0, e1;
        cuEventCreate(&e0, 0);
        cuEventCreate(&e1, 0);
        volatile int* go;
        CK(cuMemHostAlloc((void**)&go, 4, CU_MEMHOSTALLOC_DEVICEMAP));
        auto flush = alloc(128 << 20);
        for (int n : {16, 1 << 16, 1 << 20, 1 << 26}) {
            auto a = alloc(4ul * n), b = alloc(4ul * n), c = alloc(4ul * n);
            void* args[] = {&a, &b, &c, &n};
            cuCtxSynchronize();
            auto launch = [&] { CK(cuLaunchKernel(f, (n + 255) / 256, 1, 1, 256, 1, 1, 0, s, args, 0)); };
            launch();
            cuCtxSynchronize();
            if (mode == "once") continue;
            auto timed = [&](bool gate, bool cold, int batch) {
                std::vector<double> v;
                for (int r = 0; r < 41; ++r) {
                    if (cold) cuMemsetD8Async(flush, 0, 128 << 20, s);
                    *go = 0;
                    void* h[] = {&go};
                    if (gate) CK(cuLaunchKernel(hold, 1, 1, 1, 1, 1, 1, 0, s, h, 0));
                    cuEventRecord(e0, s);
                    for (int k = 0; k < batch; ++k) launch();
                    cuEventRecord(e1, s);
                    *go = 1;
                    CK(cuEventSynchronize(e1));
                    float ms;
                    cuEventElapsedTime(&ms, e0, e1);
                    v.push_back(ms * 1e3 / std::max(batch, 1));
                }
                return median(v);
            };
            printf("n=%-9d us: events %.2f gated %.2f gated+cold %.2f gated-batch50 %.2f empty-pair %.2f\n", n,
                   timed(0, 0, 1), timed(1, 0, 1), timed(1, 1, 1), timed(1, 0, 50), timed(1, 0, 0));
        }
    } else if (mode == "errors") {
        start();
        string bin = compile(small);
        auto c = alloc(1 << 20);
        long long i = 0;
        void* args[] = {&c, &i};
        auto go = [&](const char* what, const char* k, unsigned gx, unsigned gy, unsigned bx, unsigned by, unsigned bz,
                      unsigned sh) {
            auto r = cuLaunchKernel(load(bin, k), gx, gy, 1, bx, by, bz, sh, 0, args, 0);
            printf("%-28s launch %s, sync %s\n", what, name(r), name(cuCtxSynchronize()));
        };
        go("block 32x32x2", "poke", 1, 1, 32, 32, 2, 0);
        go("block z 65", "poke", 1, 1, 1, 1, 65, 0);
        go("grid 0", "poke", 0, 1, 1, 1, 1, 0);
        go("grid y 65536", "poke", 1, 65536, 1, 1, 1, 0);
        go("shared 49153", "poke", 1, 1, 1, 1, 1, 49153);
        go("launch_bounds 128 < 256", "bounded", 1, 1, 256, 1, 1, 0);
        go("registers x 1024", "fat", 1, 1, 1024, 1, 1, 0);
        auto tiny = alloc(4000);
        args[0] = &tiny;
        for (long long k : {1000ll, 100000ll, -1ll, 1ll << 32}) {
            i = k;
            go(("write at " + std::to_string(k) + " of 1000").c_str(), "poke", 1, 1, 1, 1, 1, 0);
        }
        double t = now();
        printf("reset %s", name(cuDevicePrimaryCtxReset(0)));
        printf(", retain %s", name(cuDevicePrimaryCtxRetain(&ctx, 0)));
        cuCtxSetCurrent(ctx);
        CUdeviceptr p;
        printf(", alloc %s", name(cuMemAlloc(&p, 4)));
        printf(", new context %s (%.0f ms)\n", name(cuCtxCreate(&ctx, nullptr, 0, 0)), now() - t);
    } else if (mode == "guard") {
        start();
        auto f = load(compile(small), "poke");
        CUmemAllocationProp pr{};
        pr.type = CU_MEM_ALLOCATION_TYPE_PINNED;
        pr.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
        size_t g;
        CK(cuMemGetAllocationGranularity(&g, &pr, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
        double t = now();
        CUdeviceptr va;
        CK(cuMemAddressReserve(&va, 1ul << 36, 0, 0, 0));
        va += 1ul << 35;
        CUmemGenericAllocationHandle h;
        CK(cuMemCreate(&h, g, &pr, 0));
        CK(cuMemMap(va, g, 0, h, 0));
        CUmemAccessDesc d{pr.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
        CK(cuMemSetAccess(va, g, &d, 1));
        printf("granularity %zu, map %.2f ms\n", g, now() - t);
        CUdeviceptr c = va + g - 4096;
        for (long long i : {1023ll, 1024ll}) {
            void* args[] = {&c, &i};
            cuLaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, 0, args, 0);
            printf("write at %lld of 1024: %s\n", i, name(cuCtxSynchronize()));
        }
    } else if (mode == "attrs") {
        start();
#define A(x)                                                  \
    {                                                         \
        int v;                                                \
        cuDeviceGetAttribute(&v, CU_DEVICE_ATTRIBUTE_##x, 0); \
        printf(#x "=%d ", v);                                 \
    }
        A(MAX_THREADS_PER_BLOCK);
        A(MAX_BLOCK_DIM_Z);
        A(MAX_GRID_DIM_X);
        A(MAX_GRID_DIM_Y);
        A(MAX_SHARED_MEMORY_PER_BLOCK);
        A(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
        A(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
        A(RESERVED_SHARED_MEMORY_PER_BLOCK);
        A(MAX_BLOCKS_PER_MULTIPROCESSOR);
        A(MAX_THREADS_PER_MULTIPROCESSOR);
        A(MEMORY_CLOCK_RATE);
        A(GLOBAL_MEMORY_BUS_WIDTH);
        A(L2_CACHE_SIZE);
        puts("");
    }
}
