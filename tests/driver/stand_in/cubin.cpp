#include "cubin.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/files.hpp"
#include "script.hpp"

namespace runner::stand_in {
namespace {

Elf64_Ehdr header_of(const char* cubin) {
    Elf64_Ehdr header;
    std::memcpy(&header, cubin, sizeof header);
    return header;
}

/// It is in the flags, and moved up a byte with version 8 of the format.
int architecture_of(const char* cubin) {
    const Elf64_Ehdr header = header_of(cubin);
    return static_cast<int>((header.e_ident[EI_ABIVERSION] >= 8 ? header.e_flags >> 8 : header.e_flags) & 0xff);
}

/// An ELF file ends with one of its two tables.
std::string_view whole_cubin(const char* image) {
    const Elf64_Ehdr header = header_of(image);
    return {image, std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                            header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize)};
}

/// The cache marks an entry whenever it is used, so the one that is being loaded is among the first of these.
std::vector<Path> cache_entries_newest_first() {
    std::vector<std::pair<std::filesystem::file_time_type, Path>> dated;
    std::error_code ignored;  // Other processes add and rename files meanwhile.
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(cache_folder().value_or("") / "compiled", ignored))
        if (entry.is_regular_file(ignored)) dated.emplace_back(entry.last_write_time(ignored), entry.path());
    std::ranges::sort(dated, std::greater());
    std::vector<Path> entries(dated.size());
    std::ranges::transform(dated, entries.begin(), [](const auto& each) { return each.second; });
    return entries;
}

}  // namespace

Image read_image(const void* image) {
    const auto* bytes = static_cast<const char*>(image);
    if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0) return {.ptx = bytes};
    const std::string_view cubin = whole_cubin(bytes);
    for (const Path& entry : cache_entries_newest_first()) {
        // A stored Program has its PTX, then the cubin's length, then the cubin.
        const std::string stored = read_file(entry).value_or("");
        const std::size_t cubin_start = stored.find(cubin), ptx_start = stored.find("\n.version ");
        if (cubin_start != std::string::npos && ptx_start < cubin_start)
            return {stored.substr(ptx_start, cubin_start - sizeof(std::size_t) - ptx_start), architecture_of(bytes)};
    }
    give_up("the compile cache has no PTX for this cubin");
}

}  // namespace runner::stand_in
