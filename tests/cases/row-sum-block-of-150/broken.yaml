source: ../kernels/rows_by_block.cu
gridDim: 10
blockDim: 150
sharedMemBytes: 600
args:
  - {name: x, shape: [10, 150], init: i0 + 1}
  - {name: y, shape: [10], init: 0, expect: 150 * (i + 1)}
  - {name: columns, value: 150}
