#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "case.cuh"

template <class Primitive>
__device__ Primitive make(int group = 0) {
    __shared__ typename Primitive::TempStorage storage[sizeof(typename Primitive::TempStorage) < 256 ? 32 : 1];
    return Primitive(storage[group]);
}

// Integers throughout, since the order of a float sum may change with CUB's version.
CASE(warp_primitives) {
    const unsigned sum = make<cub::WarpReduce<unsigned>>(threadIdx.x / 32).Sum(t.word());
    t.put(threadIdx.x % 32 == 0 ? sum : 0);
    const Cell segment =
        make<cub::WarpReduce<Cell>>(threadIdx.x / 32).HeadSegmentedSum(Cell(t.word()), threadIdx.x % 4 == 0);
    t.put(threadIdx.x % 4 == 0 ? segment : 0);
    unsigned scan;
    make<cub::WarpScan<unsigned, 8>>(threadIdx.x / 8).InclusiveSum(t.word(), scan);
    t.put(scan);
}

CASE(block_reduce) {
    const Cell shuffled = make<cub::BlockReduce<Cell, 256>>().Sum(Cell(t.word()), 200);
    const unsigned raked = make<cub::BlockReduce<unsigned, 256, cub::BLOCK_REDUCE_RAKING>>().Sum(t.word());
    if (threadIdx.x == 0) t.put(shuffled), t.put(raked);
}

CASE(block_scan) {
    unsigned items[2] = {t.word(), t.word(9)}, total;
    make<cub::BlockScan<unsigned, 256>>().ExclusiveSum(items, items, total);
    make<cub::BlockScan<unsigned, 256, cub::BLOCK_SCAN_WARP_SCANS>>().InclusiveSum(items[0], items[0]);
    t.put(items[0]), t.put(items[1]), t.put(total);
}

CASE(block_sort) {
    unsigned keys[2] = {t.word(), t.word(500)}, merged[2] = {t.word(7), t.word(900)};
    int values[2] = {t.index, -t.index};
    make<cub::BlockRadixSort<unsigned, 256, 2, int>>().Sort(keys, values);
    make<cub::BlockMergeSort<unsigned, 256, 2>>().Sort(merged, [](unsigned a, unsigned b) { return a > b; });
    for (int i = 0; i < 2; ++i) t.put(keys[i]), t.put(values[i]), t.put(merged[i]);
}

CASE(block_load_and_store) {
    unsigned items[2];
    int heads[2];
    make<cub::BlockLoad<unsigned, 256, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>>().Load(
        (const unsigned*)t.words + 512 * blockIdx.x, items);
    make<cub::BlockDiscontinuity<unsigned, 256>>().FlagHeads(heads, items,
                                                             [](unsigned a, unsigned b) { return a < b; });
    make<cub::BlockStore<int, 256, 2, cub::BLOCK_STORE_TRANSPOSE>>().Store((int*)t.results + 512 * blockIdx.x, heads);
}

CASE(block_histogram) {
    __shared__ unsigned bins[64];
    unsigned char samples[2] = {(unsigned char)(t.word() % 64), (unsigned char)(t.word(3) % 64)};
    make<cub::BlockHistogram<unsigned char, 256, 2, 64>>().Histogram(samples, bins);
    __syncthreads();
    t.put(bins[threadIdx.x % 64]);
}
