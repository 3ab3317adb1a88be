#pragma once

#include <cstdint>
#include <vector>

#include "base/type.hpp"
#include "device/device.hpp"

struct CUarray_st;

namespace runner::gpu {

struct TextureRequest {
    Address data = 0;
    Type type;
    std::vector<std::int64_t> shape;  ///< One or two axes.
    bool linear_filter = false, normalized_coordinates = false;
    int address_mode = 0;           ///< Clamp, wrap, mirror or border, from 0.
    bool fetched_by_index = false;  ///< By tex1Dfetch, which needs plain memory where tex1D needs an array.
};

class TextureObject {
public:
    /// Throws Error (unsupported-feature) if the GPU has no such texture.
    explicit TextureObject(const TextureRequest& request);
    TextureObject(const TextureObject&) = delete;
    TextureObject& operator=(const TextureObject&) = delete;
    ~TextureObject();

    std::uint64_t handle() const { return handle_; }

private:
    struct Free {
        void operator()(void* memory) const;
        void operator()(CUarray_st* array) const;
    };

    std::unique_ptr<void, Free> copy_;
    std::unique_ptr<CUarray_st, Free> array_;
    unsigned long long handle_ = 0;
};

}  // namespace runner::gpu
