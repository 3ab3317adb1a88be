#include "manifest/manifest.hpp"

#include "target.hpp"

void try_input(std::string_view input) try {
    runner::manifest::parse_manifest(input, "fuzz.yaml");
} catch (const runner::Error&) {
}
