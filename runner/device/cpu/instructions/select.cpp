#include "device/cpu/instructions/families.hpp"
#include "device/cpu/instructions/lanes.hpp"

namespace runner::cpu {
namespace {

template <class T>
T select(T if_true, T if_false, bool condition) {
    return condition ? if_true : if_false;
}

}  // namespace

bool decode_select(Decoder& decoder) {
    if (decoder.opcode() != "selp") return false;
    const Scalar type = decoder.take_type();
    decoder.emit(type.is_wide() ? lanewise<select<u64>>() : lanewise<select<u32>>(), {decoder.destination(0, type)},
                 {decoder.source(1, type), decoder.source(2, type), decoder.source(3, scalar("pred"))}, 0,
                 Flow::select);
    return true;
}

}  // namespace runner::cpu
