// The man page and the bash completion are made from --help. These tests hold them to it.
#include <doctest/doctest.h>

#include <cctype>
#include <set>

#include "base/process.hpp"
#include "project/markdown.hpp"
#include "support/support.hpp"

namespace runner::test {
namespace {

using Words = std::set<std::string>;

/// The commands that the help lists, and "" for the default one.
Words commands() {
    Words names = {""};
    for (const std::string& line : lines_of(run_runner({"--help"}).out))
        if (line.size() > 2 && line.starts_with("  ") && std::islower(line[2]))
            names.insert(line.substr(2, line.find(' ', 2) - 2));
    return names;
}

Words options_of(const std::string& command) {
    Words options;
    for (const std::string& line :
         lines_of(run_runner(command.empty() ? Lines{"--help"} : Lines{command, "--help"}).out)) {
        const std::size_t start = line.find("--");
        if (line.starts_with("  -")) options.insert(line.substr(start, line.find(' ', start) - start));
    }
    return options;
}

/// What Tab offers after these words, the last of which is being typed.
Words completions(Lines words) {
    const char* script = R"(source packaging/completion.bash
        COMP_WORDS=("$0" "$@") COMP_CWORD=$#
        _runner "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        printf '%s\n' "${COMPREPLY[@]}")";
    words.insert(words.begin(), {"bash", "-c", script, runner_binary()});
    const Lines offered = lines_of(run_command(words).output);
    return {offered.begin(), offered.end()};
}

}  // namespace

TEST_CASE("help: the man page has every command with its options") {
    const Scratch scratch;
    const Path file = scratch.path() / "runner.1";
    const CommandResult made =
        run_command({"python3", "packaging/man_page.py", runner_binary(), "1.2", "packaging/runner.1.in", file});
    REQUIRE_MESSAGE(made.succeeded, made.output);
    std::string page = read_file(file).value();
    std::erase(page, '\\');
    REQUIRE(commands().size() > 2);
    for (const std::string& command : commands()) {
        const std::size_t start = page.find(".SS &runner " + command);
        REQUIRE_MESSAGE(start != std::string::npos, command);
        const std::string section = page.substr(start, page.find("\n.S", start) - start);
        for (const std::string& option : options_of(command))
            CHECK_MESSAGE(contains(section, option), command, " ", option);
    }
    CHECK(contains(page, "fB&--gridfR fI&X,Y,ZfR\n&Override gridDim\n"));
}

TEST_CASE("help: the completion offers every command and option") {
    const Words first_words = completions({""});
    for (const std::string& command : commands()) {
        if (!command.empty()) CHECK_MESSAGE(first_words.contains(command), command);
        CHECK_MESSAGE(completions(command.empty() ? Lines{"--"} : Lines{command, "--"}) == options_of(command),
                      command);
    }
}

TEST_CASE("help: the completion offers values and the right files") {
    const Scratch scratch;
    const std::string manifest = scratch.write("my kernel.yml", ""), source = scratch.write("my kernel.cu", "");
    const std::string start = scratch.path() / "my";
    CHECK(completions({"check", start}) == Words{manifest});
    CHECK(completions({"--no-fix", start}) == Words{manifest});
    CHECK(completions({"init", start}) == Words{source});
    CHECK(completions({"--json", start}) == Words{manifest, source});
    CHECK(completions({"--device", "c"}) == Words{"cpu"});
    CHECK(completions({"--seed", ""}).empty());
}

}  // namespace runner::test
