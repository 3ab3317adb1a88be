#include "batch/journal.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include "base/hash.hpp"

using namespace runner;

TEST_CASE("journal: format 1 opens, past torn and unknown lines, for the same code and device only") {
    const std::string name = "test-" + std::to_string(getpid());
    const std::string run = R"({"manifest":"m.yaml","status":"pass","fingerprint":"code"})";
    const std::string device = digest("H100");
    write_file(cache_folder().value() / "tuning" / name, "1 a " + device + " " + run + "\n99 b " + device + " " + run +
                                                             "\n1 c " + device + " " + run.substr(0, 30));
    Journal(name).record("d", "H100", {.manifest = "m.yaml", .status = Status::fail, .fingerprint = "code"});

    Journal journal(name);
    CHECK(journal.recall("a", "code", "H100").value().status == Status::pass);
    CHECK(journal.recall("d", "code", "H100").value().status == Status::fail);
    CHECK(!journal.has("b"));
    CHECK(!journal.has("c"));
    CHECK(!journal.recall("a", "edited", "H100"));
    CHECK(!journal.recall("a", "code", "A100"));
    journal.discard();
    CHECK(!Journal(name).has("a"));
}
