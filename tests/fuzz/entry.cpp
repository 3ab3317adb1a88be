#include <cstddef>

#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    try_input({data, size});
    return 0;
}
