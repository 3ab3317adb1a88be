# A tiled transpose. The matrix is not square, and neither side is a multiple of the tile.
source: ../kernels_src/transpose.cu
params: {rows: 500, columns: 777, block_rows: 8}
gridDim:
  - ceil_div(columns, 32)
  - ceil_div(rows, 32)
blockDim: [32, block_rows]
args:
  - name: in
    shape: [rows, columns]
    init: uniform(-1, 1)
  - name: out
    shape: [columns, rows]
    expect: transpose(in)  # The same as in(i1, i0).
  - {name: rows, value: rows}
  - {name: columns, value: columns}
tune:
  space: {block_rows: [2, 4, 8, 16, 32]}
