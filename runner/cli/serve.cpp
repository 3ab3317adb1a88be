// What the Python module talks to. docs/python.md has the protocol.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <map>
#include <tuple>

#include "cli/command_line.hpp"
#include "cli/job_options.hpp"
#include "cli/output.hpp"

namespace runner {
namespace {

struct ServedRun {
    int exit_code = 0;
    std::string report;  ///< JSON. Empty if the command line was refused.
};

/// Keeps a worker for each choice of device, and with it the driver, the inputs and the references.
class Server {
public:
    ServedRun answer(const std::string& request) {
        try {
            return run(arguments_in(request));
        } catch (const Error& error) {
            dispatchers_.clear();  // They may have jobs of this request.
            return {show_error(error)};
        }
    }

private:
    static Arguments arguments_in(const std::string& request) {
        const std::optional<std::vector<std::string>> words = strings_from_json(request);
        if (!words)
            throw Error(Code::usage, "a request is one line with a JSON list of strings, such as [\"matmul.yaml\"]");
        const CommandLine line = parse_command_line(*words);
        if (line.command != commands().data() || line.help || line.version)
            throw Error(Code::usage, "`runner serve` takes only the command line of a plain run");
        return line.arguments;
    }

    ServedRun run(const Arguments& arguments) {
        SuiteRequest request = suite_from(arguments, Mode::run);
        CommandOutput output(arguments);
        request.files = output.files();
        const DeviceChoice& device = request.machine.device;
        const auto key = std::tuple(device.kind, device.gpu, device.threads);
        Dispatcher& dispatcher = dispatchers_.try_emplace(key, request.machine, 1).first->second;
        request.dispatcher = &dispatcher;
        Report report = run_suite(request, output.listener());
        dispatcher.stand_by();
        std::string json = to_json(report);
        return {output.finish(std::move(report)), std::move(json)};
    }

    std::map<std::tuple<DeviceChoice::Kind, int, int>, Dispatcher> dispatchers_;
};

int serve(const Arguments& /*none*/) {
    // All that a run prints goes to standard error, which leaves standard output to the answers.
    std::FILE* const answers = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    Server server;
    for (std::string request; interruption() == 0 && std::getline(std::cin, request);) {
        const ServedRun served = server.answer(request);
        std::fputs(fmt::format("{} {}\n{}", served.exit_code, served.report.size(), served.report).c_str(), answers);
        if (std::fflush(answers) != 0) break;
    }
    return interruption() == 0 ? 0 : exit_code_after(interruption());
}

}  // namespace

Command serve_command() {
    return {"serve", "", "Run command lines from standard input, on a driver that stays", {}, serve};
}

}  // namespace runner
