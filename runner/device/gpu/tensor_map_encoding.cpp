#include "device/gpu/tensor_map_encoding.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "device/gpu/driver.hpp"

namespace runner::gpu {
namespace {

/// The type matters only to reductions. One that the driver lacks is copied as unsigned integers of its size.
CUtensorMapDataType data_type_of(Scalar scalar) {
    switch (scalar) {
        case Scalar::i16:
        case Scalar::u16: return CU_TENSOR_MAP_DATA_TYPE_UINT16;
        case Scalar::i32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
        case Scalar::u32: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
        case Scalar::i64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
        case Scalar::u64: return CU_TENSOR_MAP_DATA_TYPE_UINT64;
        case Scalar::f16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
        case Scalar::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
        case Scalar::f32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
        case Scalar::f64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
        default: return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    }
}

CUtensorMapSwizzle swizzle_of(int bytes) {
    switch (bytes) {
        case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
        case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
        case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
        default: return CU_TENSOR_MAP_SWIZZLE_NONE;
    }
}

}  // namespace

TensorMapBytes encode_tensor_map(const TensorMap& map) {
    std::array<cuuint32_t, TensorMap::most_axes> box{}, steps{};
    std::ranges::copy(map.box, box.begin());
    steps.fill(1);
    CUtensorMap encoded{};
    const CUresult result = driver().cuTensorMapEncodeTiled(
        &encoded, data_type_of(map.scalar), map.axes, reinterpret_cast<void*>(map.data), map.extents.data(),
        &map.strides[1], box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(map.swizzle_bytes),
        CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result == CUDA_ERROR_INVALID_VALUE)
        throw Error(Code::tensor_map, "the driver refused the tensor map (" + describe(result) + ")");
    check_call(result, "make a tensor map");
    return std::bit_cast<TensorMapBytes>(encoded);
}

}  // namespace runner::gpu
