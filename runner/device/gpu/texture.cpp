#include "device/gpu/texture.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "device/gpu/driver.hpp"

namespace runner::gpu {
namespace {

CUarray_format format_of(Type type) {
    if (type.lanes != 3 && type.lanes <= 4) {
        switch (type.scalar) {
            case Scalar::u8: return CU_AD_FORMAT_UNSIGNED_INT8;
            case Scalar::u16: return CU_AD_FORMAT_UNSIGNED_INT16;
            case Scalar::u32: return CU_AD_FORMAT_UNSIGNED_INT32;
            case Scalar::i8: return CU_AD_FORMAT_SIGNED_INT8;
            case Scalar::i16: return CU_AD_FORMAT_SIGNED_INT16;
            case Scalar::i32: return CU_AD_FORMAT_SIGNED_INT32;
            case Scalar::f16: return CU_AD_FORMAT_HALF;
            case Scalar::f32: return CU_AD_FORMAT_FLOAT;
            default: break;
        }
    }
    throw Error(Code::unsupported_feature, fmt::format("a texture cannot hold {}", name_of(type)));
}

void check_accepted(CUresult result) {
    if (result == CUDA_ERROR_INVALID_VALUE)
        throw Error(Code::unsupported_feature, "the GPU has no texture of this size, type and filter");
    check_call(result, "make a texture");
}

}  // namespace

TextureObject::TextureObject(const TextureRequest& request) {
    const auto width = static_cast<std::size_t>(request.shape.back());
    const auto height = static_cast<std::size_t>(request.shape.size() > 1 ? request.shape.front() : 0);
    const auto channels = static_cast<unsigned>(request.type.lanes);
    const std::size_t row_bytes = width * request.type.bytes();

    CUDA_RESOURCE_DESC resource{};
    if (request.is_plain_memory()) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        // Buffers are 256-byte aligned, and a texture needs more.
        CUdeviceptr copy = 0;
        check_call(driver().cuMemAlloc(&copy, row_bytes), "make a texture");
        copy_.reset(reinterpret_cast<void*>(copy));
        check_call(driver().cuMemcpyDtoDAsync(copy, request.data, row_bytes, nullptr), "fill a texture");
        resource.res.linear = {copy, format_of(request.type), channels, row_bytes};
    } else {
        const CUDA_ARRAY_DESCRIPTOR description{width, height, format_of(request.type), channels};
        CUarray array = nullptr;
        check_accepted(driver().cuArrayCreate(&array, &description));
        array_.reset(array);
        CUDA_MEMCPY2D copy{};
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = request.data;
        copy.srcPitch = copy.WidthInBytes = row_bytes;
        copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.dstArray = array;
        copy.Height = height == 0 ? 1 : height;
        check_call(driver().cuMemcpy2DUnaligned(&copy), "fill a texture");
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = array;
    }

    constexpr CUaddress_mode modes[] = {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_WRAP, CU_TR_ADDRESS_MODE_MIRROR,
                                        CU_TR_ADDRESS_MODE_BORDER};
    CUDA_TEXTURE_DESC sampling{};
    for (CUaddress_mode& mode : sampling.addressMode) mode = modes[static_cast<int>(request.sampling.addressing)];
    sampling.filterMode = request.sampling.linear_filter ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    // Integers can be filtered only as floats in [0, 1].
    const bool as_integer = !facts_of(request.type.scalar).is_float() && !request.sampling.linear_filter;
    sampling.flags = (request.sampling.normalized_coordinates ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                     (as_integer ? CU_TRSF_READ_AS_INTEGER : 0);
    check_accepted(driver().cuTexObjectCreate(&handle_, &resource, &sampling, nullptr));
}

TextureObject::~TextureObject() {
    if (!context_lost) driver().cuTexObjectDestroy(handle_);
}

void TextureObject::Free::operator()(void* memory) const {
    if (!context_lost) driver().cuMemFree(reinterpret_cast<CUdeviceptr>(memory));
}

void TextureObject::Free::operator()(CUarray_st* array) const {
    if (!context_lost) driver().cuArrayDestroy(array);
}

}  // namespace runner::gpu
