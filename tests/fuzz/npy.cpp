#include "job/data/npy.hpp"

#include <stdexcept>

#include "target.hpp"

void try_input(std::string_view input) try {
    runner::format_npy_shape(runner::parse_npy_header(input).shape);
} catch (const std::invalid_argument&) {
}
