#include "compile/nvrtc.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "base/archive.hpp"
#include "base/hash.hpp"
#include "base/once.hpp"
#include "compile/cache.hpp"
#include "compile/file_names.hpp"
#include "compile/program_cache.hpp"
#include "compile/toolkit_library.hpp"

namespace runner {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define RUNNER_NVRTC_FUNCTION(name) decltype(nvrtc##name)* name = library.find<decltype(nvrtc##name)>("nvrtc" #name)

NvrtcFacts ask_for_facts(const Toolkit& toolkit) {
    const ToolkitLibrary library(toolkit.library);
    int major = 0, minor = 0, count = 0;
    library.find<decltype(nvrtcVersion)>("nvrtcVersion")(&major, &minor);
    library.find<decltype(nvrtcGetNumSupportedArchs)>("nvrtcGetNumSupportedArchs")(&count);
    NvrtcFacts facts{major * 1000 + minor * 10, std::vector<int>(count)};
    library.find<decltype(nvrtcGetSupportedArchs)>("nvrtcGetSupportedArchs")(facts.architectures.data());
    return facts;
}

std::string dotted(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

struct Nvrtc {
    explicit Nvrtc(const Toolkit& toolkit) : library(toolkit.library), version(nvrtc_facts(toolkit).version) {
        // Each compile frees some megabytes that the next needs again. Keeping them spares nine in ten page faults.
        mallopt(M_MMAP_THRESHOLD, 16 << 20);
        mallopt(M_TRIM_THRESHOLD, 64 << 20);
        // NVRTC asks for this by name alone, which finds it only if it is loaded already or on the loader's path.
        const ToolkitLibrary builtins(toolkit.library.parent_path() / ("libnvrtc-builtins.so." + dotted(version)));
    }

    void check(nvrtcResult result) const {
        if (result != NVRTC_SUCCESS)
            throw Error(Code::environment, fmt::format("NVRTC failed with {}", GetErrorString(result)));
    }

    std::string fetch(nvrtcProgram program, decltype(nvrtcGetPTXSize)* get_size, decltype(nvrtcGetPTX)* get) const {
        std::size_t size = 0;
        if (get_size(program, &size) != NVRTC_SUCCESS || size == 0) return {};
        std::string bytes(size, '\0');
        check(get(program, bytes.data()));
        return bytes;
    }

    ToolkitLibrary library;
    int version;
    RUNNER_NVRTC_FUNCTION(GetErrorString);
    RUNNER_NVRTC_FUNCTION(CreateProgram);
    RUNNER_NVRTC_FUNCTION(DestroyProgram);
    RUNNER_NVRTC_FUNCTION(AddNameExpression);
    RUNNER_NVRTC_FUNCTION(CompileProgram);
    RUNNER_NVRTC_FUNCTION(GetLoweredName);
    RUNNER_NVRTC_FUNCTION(GetProgramLogSize);
    RUNNER_NVRTC_FUNCTION(GetProgramLog);
    RUNNER_NVRTC_FUNCTION(GetPTXSize);
    RUNNER_NVRTC_FUNCTION(GetPTX);
    RUNNER_NVRTC_FUNCTION(GetCUBINSize);
    RUNNER_NVRTC_FUNCTION(GetCUBIN);
};

/// NVRTC puts the working folder before relative names. Reports want them as they were given, and so does the cache.
std::string name_as_given(const std::string& name, const NvrtcInput& input) {
    std::error_code ignored;
    const std::string folder = std::filesystem::current_path(ignored) / "";
    const bool was_absolute = is_toolkit_header(name) ||
                              std::ranges::count(input.headers, name, &std::pair<std::string, std::string>::first) > 0;
    return !was_absolute && name.starts_with(folder) ? name.substr(folder.size()) : real_name(name);
}

/// Rewrites the .file directives. Returns whether NVRTC wrote one with a quote in its name.
bool restore_file_names(std::string& ptx, const NvrtcInput& input) {
    bool has_quote = false;
    rewrite_file_names(ptx, [&](const std::string& name) {
        has_quote |= name.find('"') != std::string::npos;
        return name_as_given(name, input);
    });
    return has_quote;
}

/// The assembler in NVRTC 12.0 crashes on some line information for Hopper, as on that of cooperative groups.
bool crashes_on_lines(int version, const NvrtcInput& input) {
    return version < 12010 && input.line_information && !input.options.empty() &&
           input.options[0].starts_with("-arch=sm_90");
}

NvrtcOutput compile_with_lines_in_ptx_only(const Toolkit& toolkit, NvrtcInput input) {
    input.line_information = false;
    NvrtcOutput output = run_nvrtc(toolkit, input);
    input.line_information = true;
    input.options[0].replace(input.options[0].find("sm"), 2, "compute");
    if (output.succeeded) output.ptx = run_nvrtc(toolkit, input).ptx;
    return output;
}

}  // namespace

RUNNER_FIELDS(NvrtcFacts, version, architectures)

const NvrtcFacts& nvrtc_facts(const Toolkit& toolkit) {
    return once_for<NvrtcFacts>(&toolkit, [&] {
        const std::string key = digest_of_parts({"nvrtc facts", toolkit.stamp, runner_stamp()});
        return Archive::unpack<NvrtcFacts>(
            cached(key, [&] { return CacheEntry{Archive::pack(ask_for_facts(toolkit))}; }));
    });
}

std::string describe_nvrtc(const Toolkit& toolkit) {
    return fmt::format("NVRTC {} ({})", dotted(nvrtc_facts(toolkit).version), toolkit.library.string());
}

NvrtcOutput run_nvrtc(const Toolkit& toolkit, const NvrtcInput& input) {
    const Nvrtc& api = once_for<Nvrtc>(&toolkit, [&] { return Nvrtc(toolkit); });
    if (crashes_on_lines(api.version, input)) return compile_with_lines_in_ptx_only(toolkit, input);
    std::vector<const char*> names, texts;
    for (const auto& [name, text] : input.headers) names.push_back(name.c_str()), texts.push_back(text.c_str());
    nvrtcProgram program = nullptr;
    api.check(api.CreateProgram(&program, input.text.c_str(), "runner/main.cu", static_cast<int>(names.size()),
                                texts.data(), names.data()));
    const std::unique_ptr<nvrtcProgram, decltype(api.DestroyProgram)> owner(&program, api.DestroyProgram);
    for (const std::string& expression : input.expressions)
        api.check(api.AddNameExpression(program, expression.c_str()));

    std::vector<const char*> options = {"--ptxas-options=-v", "--device-int128"};
    if (input.line_information) options.push_back("-lineinfo");
    // NVRTC's own cache starts the driver, and loses ptxas's account.
    if (api.version >= 12090) options.push_back("-no-cache");
    for (const std::string& option : input.options) options.push_back(option.c_str());
    const nvrtcResult result = api.CompileProgram(program, static_cast<int>(options.size()), options.data());
    if (result != NVRTC_ERROR_COMPILATION && result != NVRTC_ERROR_INVALID_OPTION) api.check(result);

    NvrtcOutput output{.succeeded = result == NVRTC_SUCCESS,
                       .refused_options = result == NVRTC_ERROR_INVALID_OPTION,
                       .log = api.fetch(program, api.GetProgramLogSize, api.GetProgramLog),
                       .ptx = api.fetch(program, api.GetPTXSize, api.GetPTX)};
    std::erase(output.log, '\0');
    if (!output.ptx.empty()) output.ptx.pop_back();  // Its terminator.
    if (restore_file_names(output.ptx, input) && !output.succeeded && input.line_information) {
        // ptxas cannot read that name. Line information changes no instruction, and only the PTX needs it.
        NvrtcInput without_lines = input;
        without_lines.line_information = false;
        NvrtcOutput assembled = run_nvrtc(toolkit, without_lines);
        if (assembled.succeeded) assembled.ptx = std::move(output.ptx);
        return assembled;
    }
    if (!output.succeeded) return output;
    output.cubin = api.fetch(program, api.GetCUBINSize, api.GetCUBIN);
    for (const std::string& expression : input.expressions) {
        const char* symbol = nullptr;
        api.check(api.GetLoweredName(program, expression.c_str(), &symbol));
        output.symbols.emplace_back(symbol);
    }
    return output;
}

}  // namespace runner
