#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runner {

/// 128 bits as 32 hexadecimal digits, the same on every machine.
std::string digest(std::string_view bytes);
/// Tells {"ab", "c"} from {"a", "bc"}.
std::string digest_of_parts(const std::vector<std::string>& parts);
std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace runner
