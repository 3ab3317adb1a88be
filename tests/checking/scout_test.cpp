// Screens that are assembled ahead of the worker that needs them.
#include "job/scout.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "batch/fixture.hpp"
#include "job/preparation.hpp"
#include "support/environment.hpp"
#include "support/stand_in.hpp"

namespace runner::test {
namespace {

int screens_in(const Scratch& cache) {
    int count = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path()))
        count += entry.is_regular_file() && contains(read_file(entry.path()).value_or(""), ".entry screen(");
    return count;
}

/// It holds `held` values at once, which sets its registers. Each `edit` gives it another screen.
std::string kernel_with(int held, int edit) {
    return fmt::format(R"(__global__ void k(volatile int* data, int n) {{
    if (n == -{1}) return;
    volatile int* mine = data + (blockIdx.x * 32 + threadIdx.x) * {0};
    int values[{0}];
    for (int k = 0; k < {0}; ++k) values[k] = mine[k];
    for (int k = 0; k < {0}; ++k) mine[k] = values[{0} - 1 - k];
}})",
                       held, edit);
}

}  // namespace

TEST_CASE("scout: it makes the very screen that the worker asks for") {
    const Scratch cache, folder;
    const EnvironmentSetting home("XDG_CACHE_HOME", cache.path());
    const Path manifest = folder.write(
        "k.yaml",
        "source: k.cu\ngridDim: 4096\nblockDim: 32\nargs: [{name: data, shape: 1 << 23, init: i}, {value: 1}]\n");
    const Job job{.manifest = ManifestFile(manifest), .gpu = find_target("h100")};
    Scout scout;
    const auto screens_that_the_scout_missed = [&](int held, int edit) {
        folder.write("k.cu", kernel_with(held, edit));
        scout.run_ahead_of(job, nullptr);
        const int ahead = screens_in(cache);
        const std::shared_ptr<const Planning> planning = plan_job(job, job.gpu);
        REQUIRE(planning->can_run());
        REQUIRE(ScreenCache(1).of(*planning->plan, planning->plan->steps[0]).screen);
        return screens_in(cache) - ahead;
    };
    CHECK(screens_that_the_scout_missed(4, 1) == 0);
    CHECK(screens_that_the_scout_missed(4, 2) == 0);
    // It cannot know of many more registers until it has seen a cubin with them.
    CHECK(screens_that_the_scout_missed(60, 3) == 1);
    CHECK(screens_that_the_scout_missed(60, 4) == 0);
}

TEST_CASE("scout: a watch on a GPU has one, and judges each edit by its own screen") {
    const Scratch cache, folder;
    const auto save = [&](const std::string& more) {
        folder.write("k.cu",
                     "__global__ void k(int* c) { const int i = blockIdx.x * 32 + threadIdx.x; c[i] = i;" + more + "}");
    };
    save("");
    const Path manifest =
        folder.write("k.yaml", "source: k.cu\ngridDim: 40\nblockDim: 32\nargs: [{name: c, shape: 1280, expect: i}]\n");
    Background watch({"watch", manifest, "--no-fix", "--jobs", "2"},
                     {"LD_LIBRARY_PATH=" + stand_in_folder().string(), "XDG_CACHE_HOME=" + cache.path().string(),
                      "RUNNER_SMALL_JOB_WARPS=0"});
    CHECK(contains(watch.read_until("Watching"), "pass"));
    save("if (i == 700) c[1280] = 0;");
    CHECK(contains(watch.read_until("Watching"), "out-of-bounds"));
    save("oops");
    CHECK(contains(watch.read_until("Watching"), "oops"));
    save("if (i == 700) c[700] = 700;");
    CHECK(contains(watch.read_until("Watching"), "pass"));
    CHECK(watch.children().size() == 2);
}

}  // namespace runner::test
