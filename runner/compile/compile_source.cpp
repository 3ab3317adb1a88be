#include <fmt/core.h>

#include <deque>

#include "base/hash.hpp"
#include "base/lists.hpp"
#include "compile/diagnostics.hpp"
#include "compile/explain.hpp"
#include "compile/known_headers.hpp"
#include "compile/link.hpp"
#include "compile/lookup.hpp"
#include "compile/missing_headers.hpp"
#include "compile/nvcc.hpp"
#include "compile/probes.hpp"
#include "compile/program_cache.hpp"
#include "compile/ptx_source.hpp"
#include "compile/source.hpp"

namespace runner {
namespace {

struct CompileAttempt {
    Assembly assembly;
    NvrtcOutput output;
};

bool says(const NvrtcOutput& output, std::string_view text) { return output.log.find(text) != std::string::npos; }

const ptx::Function* function_named(const ptx::Module& module, const std::string& symbol) {
    const auto found = std::ranges::find(module.functions, symbol, &ptx::Function::name);
    return found == module.functions.end() ? nullptr : &*found;
}

std::int64_t parameter_bytes(const std::vector<Parameter>& parameters) {
    std::int64_t bytes = 0;
    for (const Parameter& parameter : parameters) bytes += parameter.type.bytes;
    return bytes;
}

std::vector<std::string> probes_for(const FoundKernel& kernel) {
    std::size_t parameters = 0;
    for (const Declaration* definition : kernel.definitions)
        parameters = std::max(parameters, split_list(definition->parameters).size());
    // A pack may stand for any number, which only the template's arguments tell.
    const auto has_pack = [](const Declaration* definition) { return mentions(definition->parameters, "..."); };
    if (std::ranges::any_of(kernel.definitions, has_pack)) parameters += std::ranges::count(kernel.address, ',');
    return Probes::for_kernel(kernel.address, parameters);
}

class SourceCompiler {
public:
    SourceCompiler(const SourceRequest& request, Source& source)
        : request_(request), source_(source), unit_(*source.unit) {
        Roots signatures;
        for (const Wanted& wanted : request.kernels) {
            const FoundKernel& kernel = kernels_.emplace_back(find_kernel(unit_, source.declarations, wanted));
            expressions_.push_back(kernel.address);
            append(expressions_, probes_for(kernel));
            roots_.mentions.emplace_back(addresses_.emplace_back(tokenize(kernel.address)));
            roots_.declarations.insert(roots_.declarations.end(), kernel.definitions.begin(), kernel.definitions.end());
            const Tokens address = addresses_.back();
            signatures.mentions.emplace_back(std::ranges::find(address, "<", &Token::text), address.end());
            for (const Declaration* definition : kernel.definitions)
                signatures.mentions.insert(signatures.mentions.end(),
                                           {definition->parameters, definition->template_parameters});
        }
        for (const Wanted& wanted : request.variables) {
            const FoundVariable& variable = variables_.emplace_back(find_variable(unit_, source.declarations, wanted));
            expressions_.insert(
                expressions_.end(),
                {"&::" + variable.name, Probes::for_variable("::" + variable.name, variable.declaration->tokens)});
            roots_.declarations.push_back(variable.declaration);
            signatures.declarations.push_back(variable.declaration);
        }
        for (const Wanted& type : request.types) {
            expressions_.push_back(Probes::for_type(type.name));
            roots_.mentions.emplace_back(addresses_.emplace_back(tokenize(type.name)));
            signatures.mentions.push_back(roots_.mentions.back());
        }
        probes_.emplace(source.declarations, signatures);
    }

    /// The likelier of the source as it is and its device code alone goes first, so that one compile is the rule.
    Program run() {
        const std::vector<const Declaration*> host = host_code_in(source_.declarations.all);
        const auto is_certain = [](const Declaration* code) { return !code->tokens[0].uncertain; };
        const auto is_main = [&](const Declaration* code) {
            return is_certain(code) && code->qualified_name() == "main";
        };
        const bool is_program = std::ranges::any_of(host, is_main);
        const bool as_is_first =
            !is_program && (source_.options.default_device || std::ranges::none_of(host, is_certain));

        CompileAttempt first = attempt(as_is_first);
        if (auto program = program_of(first)) return std::move(*program);
        // With no host code to blame, an error anywhere in the file is an error; but ptxas may have refused another
        // kernel.
        const bool has_alternative = as_is_first ? !host.empty() || first.assembly.lost_headers ||
                                                       !first.output.ptx.empty() || overflows_parameters(first) ||
                                                       says(first.output, "dynamic initialization")
                                                 : !is_program && !first.assembly.lost_headers;
        if (has_alternative && !first.output.refused_options) {
            CompileAttempt second = attempt(!as_is_first);
            if (auto program = program_of(second)) return std::move(*program);
            if (as_is_first && !source_.options.default_device) first = std::move(second);
        }
        std::vector<Finding> errors = explain_failure(request_, prepared(), first.assembly, first.output);
        if (may_suit_nvcc(first, errors[0]))
            if (auto program = compile_with_nvcc(errors[0])) return std::move(*program);
        throw CompileError(std::move(errors), unit_.inputs_sought());
    }

private:
    static bool overflows_parameters(const CompileAttempt& attempt) {
        return says(attempt.output, "Formal parameter space overflowed");
    }

    /// False where nvcc would only take a second to say the same: of a header that is missing, or of a misspelt name.
    bool may_suit_nvcc(const CompileAttempt& failed, const Finding& error) const {
        if (failed.output.refused_options || !failed.output.ptx.empty() || failed.assembly.relocatable ||
            source_.declarations.unclosed)
            return false;
        const auto is_certain = [](const OutsideInclude* include) {
            return !include->directive.uncertain && !is_host_library_header(include->name);
        };
        if (std::ranges::any_of(failed.assembly.missing, is_certain)) return false;
        const bool lacks_plain_name =
            error.message.starts_with("identifier \"") && !error.message.starts_with("identifier \"_");
        return !lacks_plain_name || failed.assembly.lost_headers;
    }

    /// Nothing if nvcc is not installed. If it fails too, and elsewhere, `error` gets a note of that.
    std::optional<Program> compile_with_nvcc(Finding& error) {
        std::optional<NvrtcOutput> output = run_nvcc(source_, probes_->text(), expressions_);
        if (!output) return std::nullopt;
        if (needs_specific_architecture(*output)) {
            source_.options.suffix = "a";
            return compile_with_nvcc(error);
        }
        if (!output->succeeded) {
            const Finding theirs = nvrtc_errors(output->log, output->ptx)[0];
            if (theirs.location.line != error.location.line)
                error.notes.push_back(
                    {"nvcc refuses the file too: " + theirs.message.substr(0, theirs.message.find('\n')),
                     is_internal_file(theirs.location.file) ? Location() : theirs.location});
            return std::nullopt;
        }
        CompileAttempt attempt{{.relocatable = true}, std::move(*output)};
        std::optional<Program> program = program_of(attempt);
        program->warnings += fmt::format("{}: note: compiled with nvcc, since NVRTC refuses {}:{}: {}\n",
                                         unit_.files[0].name, error.location.file, error.location.line, error.message);
        return program;
    }

    /// Instructions such as wgmma exist only in the variant of an architecture that is for that very GPU.
    bool needs_specific_architecture(const NvrtcOutput& output) const {
        const bool lacks_instruction =
            says(output, "not supported on .target") || says(output, "not_supported_before_SM_90a");
        return source_.options.architecture >= 90 && source_.options.suffix.empty() && lacks_instruction;
    }

    AssemblyRequest prepared() const {
        return {unit_, source_.declarations, source_.options, roots_.mentions, probes_->text()};
    }

    CompileAttempt attempt(bool as_is) {
        CompileAttempt result{
            assemble(prepared(), as_is ? select_all(unit_) : select_reached(unit_, source_.declarations, roots_))};
        result.assembly.input.expressions = expressions_;
        result.output = run_nvrtc(source_.options.toolkit(), result.assembly.input);
        CompileOptions& options = source_.options;
        if (needs_specific_architecture(result.output)) {
            options.suffix = "a";
            return attempt(as_is);
        }
        const bool calls_runtime = says(result.output, "identifier \"cuda") ||
                                   says(result.output, "extern function 'cuda") ||
                                   says(result.output, "extern function '__cuda");
        if (calls_runtime && !std::exchange(options.relocatable, true)) return attempt(as_is);
        if (result.output.succeeded && result.assembly.relocatable && options.wants_cubin)
            link_device_runtime(options.toolkit(), result.output, result.assembly.input.options[0]);
        return result;
    }

    /// Nothing if the compile failed, unless a kernel that was asked for breaks a limit, which is for validation to
    /// report.
    std::optional<Program> program_of(CompileAttempt& attempt) const {
        NvrtcOutput& output = attempt.output;
        const bool overflowed = overflows_parameters(attempt);
        if (!output.succeeded) {
            if (output.ptx.empty() && !overflowed) return std::nullopt;
            // A failed compile gives no symbols, so stop before the stage that failed.
            NvrtcInput input = attempt.assembly.input;
            input.options[0] = fmt::format("-arch=compute_{}{}", source_.options.architecture, source_.options.suffix);
            if (overflowed) input.options.emplace_back("--fdevice-syntax-only");
            output.symbols = run_nvrtc(source_.options.toolkit(), input).symbols;
            if (output.symbols.empty()) return std::nullopt;
        }
        Program program{.architecture = request_.architecture, .warnings = nvrtc_warnings(output.log)};
        bool breaks_limit = false;
        if (!output.succeeded && !overflowed && (says(output, "; error") || says(output, "; fatal")))
            return std::nullopt;
        const ptx::Module module = output.ptx.empty() ? ptx::Module() : ptx::parse(output.ptx);
        auto symbol = output.symbols.begin();
        for (const FoundKernel& found : kernels_) {
            const std::span<const std::string> probes(symbol + 1, probes_for(found).size());
            Kernel& kernel = program.kernels.emplace_back(describe(found, symbol[0], probes, module, attempt));
            breaks_limit |= says(output, kernel.symbol + "' uses too much shared data") ||
                            (overflowed && says(output, "in function " + kernel.symbol));
            symbol += 1 + std::ssize(probes);
        }
        if (!output.succeeded && !breaks_limit) return std::nullopt;
        if (!output.succeeded) program.why_no_cubin = explain_broken_limit(request_, source_.options, output);
        for (const FoundVariable& found : variables_) {
            program.variables.push_back(
                {request_.variables[program.variables.size()].name, symbol[0], probes_->read(symbol[1]).at(0)});
            probes_->mark_texture(program.variables.back().type, found.declaration->tokens);
            symbol += 2;
        }
        for (; symbol != output.symbols.end(); ++symbol) program.types.push_back(probes_->read(*symbol).at(0));
        const MissingHeaders& missing = attempt.assembly.missing;
        if (const auto steering = find_steering_by(missing, unit_, source_.declarations, roots_))
            throw CompileError({*steering}, unit_.inputs_sought());
        program.findings = warnings_about(missing, unit_);
        program.ptx = std::move(output.ptx);
        program.cubin = std::move(output.cubin);
        return program;
    }

    Kernel describe(const FoundKernel& found, const std::string& symbol, std::span<const std::string> probes,
                    const ptx::Module& module, const CompileAttempt& attempt) const {
        const std::string& log = attempt.output.log;
        Kernel kernel{.name = found.name, .symbol = symbol};
        const ptx::Function* function = function_named(module, symbol);
        const Declaration& definition = definition_of(found, module, function);
        kernel.location = unit_.location_of(*definition.names[0]);

        const std::vector<Tokens> written = split_list(definition.parameters);
        std::vector<CType> types;
        for (const std::string& probe : probes) append(types, probes_->read(probe));
        for (std::size_t i = 0; i < types.size(); ++i) {
            const bool is_known =
                i < written.size() && !mentions(written[i], "...") && written.size() <= types.size() + 1;
            if (is_known) probes_->mark_texture(types[i], written[i]);
            kernel.parameters.push_back({std::string(is_known ? parameter_name(written[i]) : ""), std::move(types[i])});
        }

        if (function) {
            kernel.facts = ptx::facts_of(module, *function);
        } else {
            const std::size_t figure = log.rfind("overflowed (", log.find("in function " + symbol));
            const bool is_refused =
                log.find("in function " + symbol) != std::string::npos && figure != std::string::npos;
            kernel.facts.parameter_bytes =
                is_refused ? std::atoll(&log[figure + 12]) : parameter_bytes(kernel.parameters);
        }
        if (const auto usage = usage_in(log, symbol)) {
            kernel.registers = usage->registers;
            kernel.local_bytes = usage->local_bytes;
            // The linker's figure includes what the system reserves in each block, which the driver's does not.
            if (!attempt.assembly.relocatable) kernel.facts.static_shared_bytes = usage->shared_bytes;
        }
        return kernel;
    }

    /// Among overloads and specialisations, the one whose lines the code came from.
    const Declaration& definition_of(const FoundKernel& found, const ptx::Module& module,
                                     const ptx::Function* function) const {
        if (found.definitions.size() == 1 || !function || function->body.empty() ||
            function->body.back().positions.empty())
            return *found.definitions[0];
        const ptx::SourcePosition& last = function->body.back().positions.back();
        const auto holds_it = [&](const Declaration* definition) {
            const Location first = unit_.location_of(definition->tokens[0]);
            return first.file == module.files.at(last.file) && first.line <= last.line &&
                   last.line <= unit_.location_of(definition->tokens.back()).line;
        };
        const auto definition = std::ranges::find_if(found.definitions, holds_it);
        return *(definition == found.definitions.end() ? found.definitions[0] : *definition);
    }

    const SourceRequest& request_;
    Source& source_;
    const Unit& unit_;
    std::deque<FoundKernel> kernels_;
    std::deque<std::vector<Token>> addresses_;
    std::vector<FoundVariable> variables_;
    Roots roots_;
    /// For each kernel and then each variable: its address, and its probes. Then a probe for each type.
    std::vector<std::string> expressions_;
    std::optional<Probes> probes_;
};

/// A file that lacks names may be a fragment, written to be included by a program that declares them.
Compiled compile_text(const SourceRequest& request, std::string text, int depth = 0) {
    constexpr int deepest_fragment = 3;
    Source source(request, std::move(text));
    try {
        return {SourceCompiler(request, source).run(), std::move(source.unit)};
    } catch (const CompileError& error) {
        const auto lacks_name = [](const Finding& finding) {
            return finding.message.find("\" is undefined") != std::string::npos;
        };
        const bool may_be_fragment = std::ranges::any_of(error.findings, lacks_name) ||
                                     (!request.variables.empty() && error.code == Code::manifest);
        if (!may_be_fragment || depth == deepest_fragment) throw;
        std::vector<Dependency> searched;
        const auto includer = only_includer_of(request.source, searched);
        if (!includer) throw;
        SourceRequest outer = request;
        outer.source = *includer;
        for (Wanted& kernel : outer.kernels)
            if (kernel.name.empty()) kernel.name = find_kernel(*source.unit, source.declarations, kernel).name;
        const std::string outer_text = read_source(outer);
        Compiled whole = compile_text(outer, outer_text, depth + 1);
        append(whole.searched, std::move(searched));
        whole.unit->dependencies.push_back({source_name(*includer), digest(outer_text)});
        // A header that the fragment itself lacked may yet appear.
        const std::vector<Dependency>& own = source.unit->dependencies;
        whole.unit->dependencies.insert(whole.unit->dependencies.end(), own.begin(), own.end());
        whole.program.warnings += fmt::format("{}: note: compiled as a part of {}, which includes it\n",
                                              source_name(request.source), source_name(*includer));
        return whole;
    }
}

}  // namespace

std::shared_ptr<const Program> compile_source(const SourceRequest& request) {
    std::string text = read_source(request);
    if (is_ptx_source(request.source, text)) return compile_ptx(request, std::move(text));
    std::vector<std::string> key = {fmt::format("source {} {}", request.architecture, request.wants_cubin),
                                    source_name(request.source), text};
    for (const Wanted& kernel : request.kernels) key.push_back("kernel " + kernel.name);
    for (const Wanted& variable : request.variables) key.push_back("variable " + variable.name);
    for (const Wanted& type : request.types) key.push_back("type " + type.name);
    for (const auto& [name, value] : request.defines) key.push_back(fmt::format("define {} {}", name, value));
    for (const Path& folder : request.include_folders) key.push_back("include " + folder.string());
    for (const std::string& option : request.options)
        key.insert(key.end(), {"option " + option, Path(request.location.file).parent_path()});
    return cached_program(toolkit_for(request.architecture), std::move(key),
                          [&] { return compile_text(request, std::move(text)); });
}

}  // namespace runner
