#include "compile/cache.hpp"

#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <fstream>

#include "base/hash.hpp"
#include "base/process.hpp"
#include "compile/toolkit.hpp"
#include "compile_support.hpp"
#include "support/environment.hpp"

using namespace runner;
using namespace runner::test;

namespace {

struct EmptyCache {
    std::vector<Path> files() const {
        std::vector<Path> found;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path() / "runner/compiled"))
            if (entry.is_regular_file()) found.push_back(entry.path());
        return found;
    }
    std::string get(const std::string& payload = "payload") {
        return cached(key, [&] { return ++made, CacheEntry{payload}; });
    }

    Scratch folder;
    EnvironmentSetting home{"XDG_CACHE_HOME", folder.path()};
    std::string key = digest("key");
    int made = 0;
};

}  // namespace

TEST_CASE_FIXTURE(EmptyCache, "compile cache: a damaged entry is made again") {
    get();
    CHECK(get("other") == "payload");
    const Path file = files().at(0);
    const std::string good = read_file(file).value();
    for (const std::string& bad : {std::string(), good.substr(0, good.size() - 1),
                                   good.substr(0, good.size() - 1) + "!", std::string(99, 'x')}) {
        write_file(file, bad);
        CHECK(get() == "payload");
    }
    CHECK(made == 5);
}

TEST_CASE_FIXTURE(EmptyCache, "compile cache: one that cannot be written costs only time") {
    folder.write("runner/compiled", "a file where the folder should be");
    CHECK(get() == "payload");
    const EnvironmentSetting absent("XDG_CACHE_HOME", "/proc/nowhere");
    CHECK(get() == "payload");
}

TEST_CASE_FIXTURE(EmptyCache, "compile cache: it stays within its limit") {
    const EnvironmentSetting limit("RUNNER_CACHE_MIB", "1");
    for (int i = 0; i < 3000; ++i) cached(digest(std::to_string(i)), [] { return CacheEntry{std::string(1000, 'x')}; });
    std::uintmax_t bytes = 0;
    for (const Path& file : files()) bytes += file_size(file);
    CHECK(bytes <= 1 << 20);
    CHECK(bytes > 1 << 19);
}

TEST_CASE_FIXTURE(EmptyCache, "compile cache: of 32 processes one compiles, even after a holder is killed") {
    Child holder([&](Channel& channel) {
        cached(key, [&] {
            channel.send("locked");
            pause();
            return CacheEntry{};
        });
    });
    REQUIRE(holder.channel().receive() == "locked");
    std::deque<Child> waiting;
    for (int i = 0; i < 32; ++i)
        waiting.emplace_back([&](Channel& channel) {
            const std::string payload = get();
            channel.send(payload + std::to_string(made));
        });
    holder.kill();
    int makers = 0, readers = 0;
    for (Child& child : waiting) {
        const auto answer = child.channel().receive();
        makers += answer == "payload1";
        readers += answer == "payload0";
    }
    CHECK(makers == 1);
    CHECK(readers == 31);
}

TEST_CASE("compile cache: headers are part of the key, and so are those that come to hide one") {
    SourceCase source("#define NAME \"outer.h\"\n#include NAME\n__global__ void k(int* p) { *p = VALUE; }");
    source.request.include_folders = {source.folder.path() / "include"};
    source.folder.write("include/outer.h",
                        "#include \"value.h\"\n#if __has_include(\"extra.h\")\n#include \"extra.h\"\n#endif");
    source.folder.write("include/value.h", "#define VALUE 1111");
    CHECK(source.ptx_has("1111"));
    CHECK(source.compile()->inputs.size() == 3);
    source.folder.write("include/value.h", "#define VALUE 2222");
    CHECK(source.ptx_has("2222"));
    source.folder.write("include/extra.h", "#undef VALUE\n#define VALUE 3333");
    CHECK(source.ptx_has("3333"));
    source.folder.write("outer.h", "#define VALUE 4444");
    CHECK(source.ptx_has("4444"));
}

TEST_CASE("compile cache: a warm run does not load NVRTC, and a missing one says what to install") {
    const SourceCase source("__global__ void k(int* p) { *p = 1; }");
    const auto loads_nvrtc = [&] {
        return contains(run_runner({"init", source.request.source}, {"LD_DEBUG=files"}).err, "libnvrtc");
    };
    CHECK(loads_nvrtc());
    CHECK_FALSE(loads_nvrtc());

    const Run run = run_runner({"init", source.request.source}, {"RUNNER_CUDA_ROOT=" + source.folder.path().string()});
    CHECK(run.exit_code == 4);
    CHECK(contains(run.err, "runner-fetch-nvrtc"));
}

TEST_CASE("compile cache: a header that comes to the toolkit, or changes there, is seen") {
    const SourceCase source("#include <extra/v.h>\n__global__ void k(int* p) {}");
    const Path root = source.folder.path() / "toolkit";
    source.folder.write("toolkit/include/cuda_fp16.h", "");
    std::filesystem::create_directory(root / "include/extra");
    std::filesystem::create_directory_symlink(toolkit().library.parent_path(), root / "lib");
    const auto compiles = [&] {
        return run_runner({"init", source.request.source}, {"RUNNER_CUDA_ROOT=" + root.string()}).exit_code == 0;
    };
    CHECK(compiles());
    source.folder.write("toolkit/include/extra/v.h", "#error it has come");
    CHECK_FALSE(compiles());
    source.folder.write("toolkit/include/extra/v.h", "");
    CHECK(compiles());
    source.folder.write("toolkit/include/extra/v.h", "#error it has changed");
    CHECK_FALSE(compiles());
}
