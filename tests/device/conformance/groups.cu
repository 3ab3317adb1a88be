#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "case.cuh"

namespace cg = cooperative_groups;

template <int Size>
__device__ void use_tile(Thread& t) {
    const auto tile = cg::tiled_partition<Size>(cg::this_thread_block());
    t.put(tile.thread_rank() + 100 * tile.meta_group_rank());
    t.put(tile.shfl(t.word(), 3));
    t.put(tile.any(t.word() % 16 == 0) + 2 * tile.all(t.word() % 16 != 5));
    t.put(cg::reduce(tile, t.word(), cg::plus<unsigned>()));
    t.put(cg::reduce(tile, t.tame(), cg::greater<float>()));
    t.put(cg::inclusive_scan(tile, t.word()));
    tile.sync();
    if constexpr (Size <= 32) {
        t.put(tile.shfl_down(t.word(), 1)), t.put(tile.shfl_up(t.word(), 2)), t.put(tile.shfl_xor(t.word(), 3));
        t.put(tile.ballot(t.word() & 1)), t.put(tile.match_any(t.word() % 3));
    }
}

CASE(tile_of_4) { use_tile<4>(t); }
CASE(tile_of_32) { use_tile<32>(t); }
CASE(tile_of_128) { use_tile<128>(t); }

CASE(partitions) {
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    const cg::coalesced_group labeled = cg::labeled_partition(warp, t.word() % 3);
    t.put(labeled.thread_rank() + 100 * labeled.size());
    t.put(cg::reduce(labeled, t.tame(), cg::plus<float>()));
    t.put(cg::exclusive_scan(cg::binary_partition(warp, t.word(1) & 1), t.word()));
}

CASE(group_copy) {
    __shared__ Cell staged[256];
    const cg::thread_block block = cg::this_thread_block();
    cg::memcpy_async(block, staged, t.words + 256 * blockIdx.x, sizeof staged);
    cg::wait(block);
    t.put(staged[255 - threadIdx.x]);
}
