source: ../kernels/rows_by_warp.cu
gridDim: ceil_div(100, 128)
blockDim: 128
args:
  - {name: x, shape: [100, 32], init: i}
  - {name: y, shape: [100], expect: 1024 * i + 496}
  - {name: rows, value: 100}
