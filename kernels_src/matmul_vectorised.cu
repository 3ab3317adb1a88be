// c = a * b for n x n matrices, near the peak of the fp32 units. Every access is 16 bytes wide, and loads run ahead of
// the arithmetic at two levels: the next tile comes from global memory while this one is multiplied, and the next
// operands come from shared memory while these are.
#ifndef TILE_ROWS
#define TILE_ROWS 64  // A block computes TILE_ROWS x TILE_COLUMNS elements.
#endif
#ifndef TILE_COLUMNS
#define TILE_COLUMNS 256
#endif
#ifndef ROWS
#define ROWS 8  // A thread computes ROWS x COLUMNS of them, in squares of 4 x 4.
#endif
#ifndef COLUMNS
#define COLUMNS 16
#endif
#ifndef DEPTH
#define DEPTH 8  // How far along k a tile reaches.
#endif

constexpr int threads = TILE_ROWS / ROWS * (TILE_COLUMNS / COLUMNS);
constexpr int lanes_across = 8, lanes_down = 4;  // The rectangle that a warp's lanes form.
constexpr int warps_across = TILE_COLUMNS / (COLUMNS * lanes_across);
static_assert(TILE_ROWS % (ROWS * lanes_down) == 0 && TILE_COLUMNS % (COLUMNS * lanes_across) == 0,
              "warps must fill the tile");

__device__ void copy4(float* to, const float* from) {
    *reinterpret_cast<float4*>(to) = *reinterpret_cast<const float4*>(from);
}

// One thread's share of a Height x Width tile, on its way from global to shared memory.
template <int Height, int Width>
struct Share {
    static constexpr int row_step = threads / (Width / 4), count = Height / row_step;
    static_assert(count > 0 && Height % row_step == 0, "every thread must load the same number of elements");

    const int row = threadIdx.x / (Width / 4), column = threadIdx.x % (Width / 4) * 4;
    alignas(16) float values[count][4];

    // `corner` is the tile's first element. `rows` and `columns` of the matrix are left from there.
    template <bool Whole>
    __device__ void load(const float* corner, size_t pitch, int rows, int columns) {
        for (int i = 0; i < count; ++i) {
            const float* from = corner + (row * pitch + column) + i * row_step * pitch;
            if (Whole)
                copy4(values[i], from);
            else
                for (int j = 0; j < 4; ++j)
                    values[i][j] = row + i * row_step < rows && column + j < columns ? from[j] : 0;
        }
    }
};

struct alignas(16) Tiles {
    float a[DEPTH][TILE_ROWS + 4];  // Transposed, so that a thread's rows are adjacent. The padding spreads the banks.
    float b[DEPTH][TILE_COLUMNS];
};

// `Whole` says that every tile lies inside the matrices and that their rows are aligned, so that nothing is guarded.
template <bool Whole>
__device__ void multiply(Tiles (&tiles)[2], const float* a, const float* b, float* c, int n, int top, int left) {
    // Neighbouring lanes pair up on the same columns, which measures faster than numbering them row by row.
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int x = warp % warps_across * COLUMNS * lanes_across + lane / 2 % lanes_across * 4;
    const int y = warp / warps_across * ROWS * lanes_down + (lane / (2 * lanes_across) * 2 + lane % 2) * 4;
    const size_t pitch = n;
    a += top * pitch;
    b += left;

    Share<TILE_ROWS, DEPTH> a_share;
    Share<DEPTH, TILE_COLUMNS> b_share;
    alignas(16) float a_values[2][ROWS], b_values[2][COLUMNS], sum[ROWS][COLUMNS] = {};

    const auto load_tiles = [&](int remaining) {
        a_share.load<Whole>(a, pitch, n - top, remaining);
        b_share.load<Whole>(b, pitch, remaining, n - left);
        a += DEPTH;
        b += DEPTH * pitch;
    };
    const auto publish_tiles = [&](Tiles& to) {
        for (int i = 0; i < a_share.count; ++i)
            for (int j = 0; j < 4; ++j)
                to.a[a_share.column + j][a_share.row + i * a_share.row_step] = a_share.values[i][j];
        for (int i = 0; i < b_share.count; ++i)
            copy4(&to.b[b_share.row + i * b_share.row_step][b_share.column], b_share.values[i]);
        __syncthreads();
    };
    const auto load_operands = [&](const Tiles& from, int k) {
        for (int i = 0; i < ROWS; i += 4) copy4(&a_values[k % 2][i], &from.a[k][y + i * lanes_down]);
        for (int j = 0; j < COLUMNS; j += 4) copy4(&b_values[k % 2][j], &from.b[k][x + j * lanes_across]);
    };

    int current = 0;
    load_tiles(n);
    publish_tiles(tiles[current]);
    load_operands(tiles[current], 0);
#pragma unroll 1
    for (int remaining = n - DEPTH; remaining > -DEPTH; remaining -= DEPTH) {
        if (remaining > 0) load_tiles(remaining);
#pragma unroll
        for (int k = 0; k < DEPTH; ++k) {
            // One barrier to a tile is enough: nobody has read the other buffer since the previous barrier.
            if (k == DEPTH - 1) publish_tiles(tiles[current ^= 1]);
            load_operands(tiles[current], (k + 1) % DEPTH);
            for (int i = 0; i < ROWS; ++i)
                for (int j = 0; j < COLUMNS; ++j) sum[i][j] += a_values[k % 2][i] * b_values[k % 2][j];
        }
    }

#pragma unroll
    for (int i = 0; i < ROWS; ++i)
        for (int j = 0; j < COLUMNS; j += 4) {
            const int row = top + y + i / 4 * 4 * lanes_down + i % 4, column = left + x + j * lanes_across;
            float* to = c + row * pitch + column;
            if (Whole)
                copy4(to, &sum[i][j]);
            else
                for (int step = 0; step < 4; ++step)
                    if (row < n && column + step < n) to[step] = sum[i][j + step];
        }
}

// The second bound leaves room on an SM for enough blocks to hold 32768 sums, which is half of its registers.
__global__ void __launch_bounds__(threads, 32768 / (TILE_ROWS * TILE_COLUMNS))
    matmul_vectorised(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n) {
    __shared__ Tiles tiles[2];
    const int top = blockIdx.y * TILE_ROWS, left = blockIdx.x * TILE_COLUMNS;
    if (n % DEPTH == 0 && top + TILE_ROWS <= n && left + TILE_COLUMNS <= n)
        multiply<true>(tiles, a, b, c, n, top, left);
    else
        multiply<false>(tiles, a, b, c, n, top, left);
}
