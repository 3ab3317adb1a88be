#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace runner {
namespace {

namespace po = boost::program_options;

constexpr int help_width = 100;

bool is_default(const Command& command) { return &command == commands().data(); }
std::string invocation(const Command& command) { return is_default(command) ? "runner" : "runner " + command.name; }

[[noreturn]] void refuse(const Command& command, const std::string& message, const std::string& help = {}) {
    throw Error(Code::usage, message, {}, help.empty() ? fmt::format("see `{} --help`", invocation(command)) : help);
}

const Command* command_named(const std::string& name) {
    const auto found = std::ranges::find(commands(), name, &Command::name);
    return found == commands().end() ? nullptr : &*found;
}

const Option* option_named(const Command& command, const std::string& name) {
    const auto found = std::ranges::find(command.options, name, &Option::name);
    return found == command.options.end() ? nullptr : &*found;
}

po::options_description describe(std::span<const Command> some) {
    po::options_description description("Options", help_width);
    for (const Command& command : some) {
        for (const Option& option : command.options) {
            if (description.find_nothrow(option.name, false)) continue;
            if (option.value.empty())
                description.add_options()(option.name.c_str(), option.help.c_str());
            else
                description.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                                          option.help.c_str());
        }
    }
    description.add_options()("help,h", "Show this help")("version",
                                                          "Show the versions of runner, NVRTC and the driver");
    return description;
}

void check_option(const Command& command, const po::option& given, const Arguments& so_far) {
    const std::string& name = given.string_key;
    if (const Option* option = option_named(command, name)) {
        if (so_far.has(name) && !option->repeats && !option->value.empty())
            refuse(command, fmt::format("--{} is given twice", name));
        // A value that is attached with = may look like an option.
        const bool is_attached = given.original_tokens.size() == 1;
        if (!given.value.empty() && (given.value[0].empty() || (given.value[0].starts_with("--") && !is_attached)))
            refuse(command, fmt::format("--{} needs a value: --{} {}", name, name, option->value));
        return;
    }
    std::vector<std::string> owners, spellings = {"--help", "--version"};
    for (const Command& other : commands())
        if (option_named(other, name)) owners.push_back("`" + invocation(other) + "`");
    if (!owners.empty())
        refuse(command, fmt::format("`{}` has no option --{}", invocation(command), name),
               "it belongs to " + join(owners, ", "));
    for (const Option& option : command.options) spellings.push_back("--" + option.name);
    const std::string& word = given.original_tokens.at(0);
    const std::string typed = word.substr(0, word.find('='));
    refuse(command, "unknown option " + typed, suggest_spelling(typed, spellings));
}

void check_operands(const Command& command, const std::vector<std::string>& operands) {
    const std::string& form = command.operands;
    if (operands.empty() && !form.empty() && !form.starts_with('['))
        refuse(command, fmt::format("`{}` needs {}", invocation(command), form));
    const std::size_t most = form.empty() ? 0 : 1;
    if (operands.size() > most && form.find("...") == std::string::npos)
        refuse(command, fmt::format("`{}` does not take `{}` as well", invocation(command), operands[most]));
}

void check_for_misspelt_command(const std::string& word) {
    std::error_code ignored;
    if (word.find_first_of("./") != std::string::npos || std::filesystem::exists(word, ignored)) return;
    std::vector<std::string> names;
    for (const Command& command : commands()) names.push_back(command.name);
    refuse(commands()[0], fmt::format("`{}` is no command, manifest or folder", word), suggest_spelling(word, names));
}

}  // namespace

CommandLine parse_command_line(const std::vector<std::string>& words) {
    CommandLine line{.command = commands().data()};
    // Every command's options are known at once, so that they may come before the command's name.
    const po::options_description description = describe(commands());
    std::vector<po::option> parsed;
    try {
        const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
        parsed = po::command_line_parser(words).options(description).style(style).allow_unregistered().run().options;
    } catch (const po::error& error) {
        refuse(*line.command, error.what());
    }

    std::vector<std::string>& operands = line.arguments.operands;
    for (const po::option& each : parsed)
        if (each.position_key >= 0) operands.push_back(each.value.at(0));
    if (!operands.empty() && operands[0] == "help") {
        line.help = true;
        operands.erase(operands.begin());
    }
    const Command* named = operands.empty() ? nullptr : command_named(operands[0]);
    if (named) {
        line.command = named;
        operands.erase(operands.begin());
    }

    for (const po::option& each : parsed) {
        if (each.string_key == "help") {
            line.help = true;
        } else if (each.string_key == "version") {
            line.version = true;
        } else if (each.position_key < 0) {
            check_option(*line.command, each, line.arguments);
            line.arguments.options[each.string_key].push_back(each.value.empty() ? "" : each.value[0]);
        }
    }
    if (!named && !operands.empty()) check_for_misspelt_command(operands[0]);
    if (!line.help && !line.version) check_operands(*line.command, operands);
    return line;
}

std::string help_for(const Command& command) {
    std::ostringstream text;
    text << fmt::format("Usage: {} {} [OPTIONS]\n\n{}.\n\n", invocation(command), command.operands, command.summary);
    if (is_default(command)) {
        text << "Commands (each has its own --help):\n";
        for (const Command& other : commands().subspan(1))
            text << fmt::format("  {:<28}{}\n", other.name + " " + other.operands, other.summary);
        text << '\n';
    }
    text << describe({&command, 1});
    if (is_default(command)) {
        text << "\nExit codes: 0 passed, or ran with nothing to verify it (1 with --strict); 1 failed;\n"
                "2 bad usage, manifest or source; 3 the launch breaks a limit; 4 this machine cannot do it.\n";
    }
    return text.str();
}

}  // namespace runner
