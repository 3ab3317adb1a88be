#include "compile/source.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "compile/assemble.hpp"

namespace runner {

Source::Source(const SourceRequest& request, std::string text)
    : options{
          .architecture = request.architecture, .macros = request.defines, .include_folders = request.include_folders} {
    options.read(request.options, request.location);
    UnitRequest whole = unit_request(source_name(request.source), std::move(text), options);
    whole.on_disk = true;
    whole.fixed = request.defines;
    unit = load_unit(whole);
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

}  // namespace runner
