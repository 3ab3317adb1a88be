#include "device/cpu/memory/parameters.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace runner::cpu {

Parameters::Parameters(const Call& call, const Executable& code) : all_(code.parameter_bytes) {
    if (call.arguments.size() != code.parameters.size())
        throw Error(Code::argument_mismatch,
                    call.symbol + " takes " + counted(std::ssize(code.parameters), "argument"));
    for (u32 index = 0; index < code.parameters.size(); ++index) {
        const Extent& extent = code.parameters[index];
        const Bytes& argument = call.arguments[index];
        std::byte* const place = all_.data() + extent.offset;
        std::copy_n(argument.begin(), std::min<std::size_t>(argument.size(), extent.bytes), place);

        Region& region = *regions_.emplace_back(std::make_unique<Region>());
        region.address = parameter_address(index, extent.offset);
        region.bytes = extent.bytes;
        region.space = Space::param;
        region.number = index;
        region.host = Pages(extent.bytes);
        std::copy_n(place, extent.bytes, region.host.data());
    }
}

}  // namespace runner::cpu
