#include "compile/source.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "base/text.hpp"
#include "compile/assemble.hpp"
#include "compile/known_headers.hpp"
#include "compile/stand_ins.hpp"

namespace runner {
namespace {

/// #define lines for the macros that the source tests, and that nvcc would have had from the host's headers.
std::string macros_lost_with_host_headers(const Unit& unit, const Toolkit& toolkit) {
    const auto is_cuda_h = [](const OutsideInclude& include) { return include.live && include.name == "cuda.h"; };
    std::string text;
    for (const std::string_view name : std::set(unit.tested_macros.begin(), unit.tested_macros.end())) {
        if (unit.defined_macros.contains(name)) continue;
        if (const auto value = stand_in_macro(name)) text += fmt::format("#undef {0}\n#define {0} {1}\n", name, *value);
        if (name == "CUDA_VERSION" && std::ranges::any_of(unit.outside, is_cuda_h))
            text += fmt::format("#define CUDA_VERSION {}\n", nvrtc_facts(toolkit).version);
    }
    return text;
}

/// Such a source would fail to compile for plain sm_90, or leave out its Hopper code.
bool is_written_for_sm_90a(std::string_view text) {
    const auto has = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
    return has("wgmma.mma_async") || has("setmaxnreg.") || has("__CUDA_ARCH_FEAT_SM90_ALL");
}

}  // namespace

Source::Source(const SourceRequest& request, std::string text)
    : options{.architecture = request.architecture,
              .wants_cubin = request.wants_cubin,
              .macros = request.defines,
              .include_folders = request.include_folders} {
    options.read(request.options, request.location);
    UnitRequest whole = unit_request(source_name(request.source), std::move(text), options);
    whole.on_disk = true;
    whole.fixed = request.defines;
    unit = load_unit(whole);
    const auto is_for_hopper = [](const SourceFile& file) { return is_written_for_sm_90a(file.text); };
    if (options.architecture == 90 && options.suffix.empty() && std::ranges::any_of(unit->files, is_for_hopper))
        options.suffix = "a";
    // NVRTC would refuse a file with host headers as it is, so the meaning to keep is the one that nvcc gives it.
    const auto is_hosts = [](const OutsideInclude& include) { return include.live && is_host_header(include.name); };
    if (std::ranges::any_of(unit->outside, is_hosts)) {
        const std::string lost_macros = macros_lost_with_host_headers(*unit, options.toolkit());
        whole.definitions.insert(0, lost_macros);
        whole.as_under_nvcc = std::ranges::any_of(unit->tested_macros, is_nvccs_macro);
        if (whole.as_under_nvcc || !lost_macros.empty()) unit = load_unit(whole);
    }
    declarations = cut_declarations(unit->tokens);
}

std::string read_source(const SourceRequest& request) {
    if (auto text = read_file(request.source)) return std::move(*text);
    const std::string message = fmt::format("cannot read {}: {}", source_name(request.source), std::strerror(errno));
    std::vector<std::string> neighbours;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("." / request.source.parent_path(), ignored))
        if (entry.path().extension().string().starts_with(".cu") &&
            entry.path().filename() != request.source.filename())
            neighbours.push_back(entry.path().filename());
    throw CompileError(
        {{Code::manifest, message, request.location, suggest_spelling(request.source.filename().string(), neighbours)}},
        {source_name(request.source)});
}

std::optional<Path> only_includer_of(const Path& fragment, std::vector<Dependency>& searched) {
    std::error_code ignored;
    const auto includes_it = [&](const Path& file) {
        const std::string text = read_file(file).value_or("");
        searched.push_back(dependency_on(file));
        if (text.find(fragment.filename().string()) == std::string::npos) return false;
        const std::vector<Token> tokens = tokenize(text);
        for (std::size_t i = 2; i < tokens.size(); ++i) {
            const std::string_view name = tokens[i].text;
            if (tokens[i - 2] == "#" && tokens[i - 1] == "include" && name.size() > 2 && name[0] == '"' &&
                std::filesystem::equivalent(file.parent_path() / name.substr(1, name.size() - 2), fragment, ignored))
                return true;
        }
        return false;
    };
    std::vector<Path> found;
    for (const char* step : {".", ".."}) {
        searched.push_back(dependency_on(fragment.parent_path() / step / ""));
        for (const auto& entry : std::filesystem::directory_iterator(fragment.parent_path() / step, ignored))
            if (entry.path().extension() == ".cu" && entry.is_regular_file(ignored) && includes_it(entry.path()))
                found.push_back(entry.path());
    }
    return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

}  // namespace runner
