#include "base/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>

#include "base/cgroup.hpp"
#include "base/error.hpp"
#include "base/geometry.hpp"
#include "base/text.hpp"

namespace runner {
namespace {

constexpr std::size_t least_mapped = 128 << 10;
constexpr std::size_t least_for_huge_pages = 4 << 20;

}  // namespace

Pages::Pages(std::size_t bytes, Use use) {
    bytes = round_up(bytes + 1, 128);  // A load may fetch the whole of the last 128 bytes.
    const bool mapped = bytes >= least_mapped;
    void* memory =
        mapped ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
               : std::aligned_alloc(64, bytes);
    if (memory == nullptr || memory == MAP_FAILED)
        throw Error(Code::out_of_memory, "this machine cannot provide another " + format_bytes(bytes));
    if (!mapped) std::memset(memory, 0, bytes);
    if (bytes >= least_for_huge_pages) madvise(memory, bytes, use == Use::dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    memory_ = {memory, Unmap{bytes}};
}

void Pages::Unmap::operator()(void* memory) const {
    if (bytes >= least_mapped)
        munmap(memory, bytes);
    else
        std::free(memory);
}

std::int64_t available_host_bytes() {
    std::int64_t available = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), amount = 0;
    std::ifstream meminfo("/proc/meminfo");
    for (std::string key; meminfo >> key >> amount; meminfo.ignore(std::numeric_limits<int>::max(), '\n'))
        if (key == "MemAvailable:") available = amount << 10;
    return std::min(available, cgroup_free_bytes().value_or(available));
}

}  // namespace runner
