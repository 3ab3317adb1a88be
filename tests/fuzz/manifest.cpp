// sources: runner/manifest/*.cpp runner/base/{code,files,fmt,text,type}.cpp
// seeds: manifests
#include "manifest/manifest.hpp"

#include "manifest/settings.hpp"

using namespace runner;
using namespace runner::manifest;

namespace {

template <class Action>
void ignoring_refusal(const Action& action) {
    try {
        action();
    } catch (const Error&) {
    }
}

}  // namespace

/// The input is read as a manifest, and what follows its last colon as a size expression.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const std::string text(data, size);
    ignoring_refusal([&] {
        const Manifest manifest = parse_manifest(text, "m.yaml");
        substitute_template_arguments(manifest.calls[0].kernel.text, evaluate_settings(manifest));
    });
    ignoring_refusal([&] {
        const Scope scope{.numbers = {{"n", {Integer{INT64_MAX}}}, {"x", {0.5}}}, .words = {{"T", "float"}}};
        for (const Text& axis : parse_axes({text.substr(text.rfind(':') + 1)}).sizes) {
            evaluate({literal_of(evaluate(axis, scope))}, scope);
            evaluate_integer(axis, scope);
        }
        evaluate({text}, scope);
    });
    return 0;
}
