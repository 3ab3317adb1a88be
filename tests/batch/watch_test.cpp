#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "batch/fixture.hpp"

using namespace runner;
using namespace runner::test;

namespace {

/// A watch that has settled, and whose latest verdicts can be waited for.
class Watched {
public:
    Watched(const Path& what, const std::string& timeout = "60")
        : runner({"watch", what, "--no-fix", "--timeout", timeout, "--json", reports_.path() / "latest.json"}) {}

    void expect(const std::string& wanted) {
        const auto latest = [&] {
            const auto text = read_file(reports_.path() / "latest.json");
            return text ? statuses(report_from_json(*text, "latest.json")) : "nothing";
        };
        CHECK_NOTHROW(wait_until([&] { return latest() == wanted; }, [&] { return wanted + ", not " + latest(); }));
    }

private:
    Scratch reports_;

public:
    Background runner;
};

}  // namespace

TEST_CASE("watch: outlives compile errors, faults and hangs") {
    const Project project;
    const Path manifest = project.manifest("a.yaml");
    Watched watched(manifest, "0.3");
    watched.expect("pass");
    project.write("fill.cu", "oops");
    watched.expect("error");
    project.write("fill.cu", Project::kernel_text());
    watched.expect("pass");
    for (const Behaviour trouble : {faulting, hanging}) {
        project.write("a.yaml", Project::manifest_text(trouble));
        watched.expect("fail");
        project.write("a.yaml", Project::manifest_text(sound));
        watched.expect("pass");
    }
    watched.runner.send(SIGINT);
    CHECK(watched.runner.wait() == 130);
}

TEST_CASE("watch: a save ends a hang, even in the first run") {
    const Project project;
    Watched watched(project.manifest("a.yaml", hanging));
    usleep(700'000);
    project.write("fill.cu",
                  "__global__ void fill(int* out, int n) { for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += n + "
                  "128) out[i] = i; }");
    watched.expect("pass");
}

TEST_CASE("watch: sees headers, also behind a link, and plugins that did not exist") {
    const Project project;
    project.write("elsewhere/offset.h", "#define OFFSET 0");
    std::filesystem::create_symlink("elsewhere/offset.h", project.path() / "offset.h");
    project.write("k.cu", "#include \"offset.h\"\n__global__ void k(int* out) { out[threadIdx.x] = OFFSET; }");
    Watched watched(project.write(
        "k.yaml", "source: k.cu\ngridDim: 1\nblockDim: 32\nargs: [{name: out, shape: 32, expect: answer()}]"));
    watched.expect("error");
    project.write("plugins/answer.cu", "__device__ int answer(runner::Element) { return 42; }");
    watched.expect("fail");
    project.write("elsewhere/offset.h", "#define OFFSET 42");
    watched.expect("pass");
    project.write("plugins/answer.cu", "__device__ int answer(runner::Element) { return 43; }");
    watched.expect("fail");
}

TEST_CASE("watch: follows a folder's manifests as they come and go") {
    const Project project;
    const Path first = project.manifest("a.yaml");
    Watched watched(project.path());
    watched.expect("pass");
    project.manifest("new/deeper/b.yml", wrong);
    watched.expect("pass fail");
    std::filesystem::remove(first);
    watched.expect("fail");
}

TEST_CASE("watch: outlives its folder being made again") {
    namespace fs = std::filesystem;
    const Project project;
    const Path above = project.path() / "above", folder = above / "suite";
    project.manifest("above/suite/a.yaml");
    const Path own_folder = fs::current_path();
    std::optional<Watched> watched;
    SUBCASE("by its path") { watched.emplace(folder); }
    SUBCASE("as the working folder") {
        fs::current_path(folder);
        watched.emplace(".");
        fs::current_path(own_folder);
    }
    watched->expect("pass");
    fs::remove_all(folder);
    watched->expect("");
    project.manifest("above/suite/a.yaml", wrong);
    watched->expect("fail");

    fs::remove_all(folder);
    watched->expect("");
    fs::remove(above);
    project.manifest("above/suite/b.yaml");
    watched->expect("pass");

    project.manifest("next/suite/b.yaml", wrong);
    fs::rename(above, project.path() / "old");
    fs::rename(project.path() / "next", above);
    watched->expect("fail");
    project.manifest("above/suite/c.yaml");
    watched->expect("fail pass");
}

TEST_CASE("watch: follows a linked folder to its new target") {
    const Project project;
    project.manifest("one/a.yaml");
    project.manifest("two/a.yaml", wrong);
    const Path link = project.manifest("suite/z.yaml").parent_path() / "link";
    std::filesystem::create_symlink("../one", link);
    Watched watched(link.parent_path());
    watched.expect("pass pass");
    std::filesystem::create_symlink("../two", project.path() / "new");
    std::filesystem::rename(project.path() / "new", link);
    watched.expect("fail pass");
}

TEST_CASE("watch: gives no verdict in the middle of a save") {
    const Project project;
    const Path manifest = project.manifest("a.yaml");
    usleep(20'000);
    Watched watched(manifest);
    watched.runner.read_until("Watching");

    std::filesystem::rename(manifest, project.path() / "a.yaml~");  // As vim does.
    std::ofstream file(manifest);
    const std::string text = Project::manifest_text(wrong);
    file << text.substr(0, 40) << std::flush;
    usleep(30'000);
    file << text.substr(40);
    file.close();
    CHECK(contains(watched.runner.read_until("Watching"), "mismatch"));
}
