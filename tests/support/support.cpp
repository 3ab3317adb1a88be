#include "support/support.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <stdexcept>

#include "base/process.hpp"

namespace runner::test {

Path project_path(const Path& relative) {
    if (!std::filesystem::exists("tests/support")) throw std::runtime_error("run the tests from the project's root");
    return relative;
}

Scratch::Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "runner-test-XXXXXX";
    if (!mkdtemp(name.data())) throw std::runtime_error("cannot make a scratch folder");
    path_ = name;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Path Scratch::write(const Path& relative, std::string_view text) const {
    write_file(path_ / relative, text);
    return path_ / relative;
}

Path runner_binary() { return install_prefix() / "runner" / "runner"; }

Run run_runner(const std::vector<std::string>& arguments, const std::vector<std::string>& environment) {
    const Scratch scratch;
    std::vector<std::string> command = {"sh", "-c", R"("$@" >"$0/out" 2>"$0/err"; echo $?)", scratch.path(), "env"};
    command.insert(command.end(), environment.begin(), environment.end());
    command.push_back(runner_binary());
    command.insert(command.end(), arguments.begin(), arguments.end());
    const int exit_code = std::stoi(run_command(command).output);
    return {exit_code, read_file(scratch.path() / "out").value(), read_file(scratch.path() / "err").value()};
}

Result run_manifest(const Path& manifest, const std::vector<std::string>& options) {
    std::vector<std::string> arguments = {manifest, "--json", "-"};
    arguments.insert(arguments.end(), options.begin(), options.end());
    const Run run = run_runner(arguments);
    if (run.out.empty()) throw std::runtime_error("no report: " + run.err);
    return report_from_json(run.out, "standard output").runs.at(0);
}

bool has_gpu() { return std::filesystem::exists("/dev/nvidiactl"); }

const Finding* find_finding(const Result& result, Code code) {
    for (const Finding& finding : result.findings)
        if (finding.code == code) return &finding;
    return nullptr;
}

std::string describe(const Result& result) {
    std::string text = fmt::format("{}: {}", result.manifest, name_of(result.status));
    for (const Finding& finding : result.findings)
        text += fmt::format("\n  [{}] {} ({}:{})", name_of(finding.code), finding.message, finding.location.file,
                            finding.location.line);
    return text;
}

}  // namespace runner::test
