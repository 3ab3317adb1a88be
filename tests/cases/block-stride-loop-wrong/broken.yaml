source: ../kernels/rows_forgetful.cu
gridDim: 10
blockDim: 64
args:
  - {name: x, shape: [10, 256], init: i0 + 1}
  - {name: y, shape: [10], init: 0, expect: 256 * (i + 1)}
  - {name: columns, value: 256}
