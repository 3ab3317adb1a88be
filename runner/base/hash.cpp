#include "base/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace runner {

std::string digest(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string digest_of_parts(const std::vector<std::string>& parts) {
    std::string joined;
    for (const std::string& part : parts) joined += digest(part);
    return digest(joined);
}

std::uint64_t hash64(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace runner
