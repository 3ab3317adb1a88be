#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>

#include "support/support.hpp"

namespace runner::test {
namespace {

const std::vector<std::string> layers = {"base",   "result", "manifest", "ptx",   "compile", "launch",
                                         "device", "plugin", "job",      "batch", "report",  "cli"};

std::ptrdiff_t depth_of(const Path& path) { return std::ranges::find(layers, path.begin()->string()) - layers.begin(); }

}  // namespace

TEST_CASE("layers: a folder includes only those above it") {
    const Path root = project_path("runner");
    int includes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
        if (entry.path().extension() != ".cpp" && entry.path().extension() != ".hpp") continue;
        const std::ptrdiff_t own = depth_of(entry.path().lexically_relative(root));
        REQUIRE_MESSAGE(own < std::ssize(layers), entry.path().string(), " is in no layer");
        std::ifstream file(entry.path());
        for (std::string line; std::getline(file, line);) {
            if (!line.starts_with("#include ")) continue;
            const std::size_t start = line.find_first_of("\"<") + 1;
            const Path included = line.substr(start, line.find_first_of("\">", start) - start);
            INFO(entry.path().string(), " has ", line);
            CHECK_FALSE(contains(included.string(), ".."));
            if (included.empty() || !std::filesystem::is_regular_file(root / included)) continue;
            CHECK(depth_of(included) <= own);
            ++includes;
        }
    }
    CHECK(includes > 100);
}

}  // namespace runner::test
