#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

#include "base/files.hpp"

int main(int argc, char** argv) {
    // Tests share a cache of their own, in the build folder.
    setenv("XDG_CACHE_HOME", (runner::install_prefix() / "test-cache").c_str(), 1);
    return doctest::Context(argc, argv).run();
}
