source: ../kernels/sum.cu
gridDim: 400
blockDim: 256
sharedMemBytes: 100000 * sizeof(int)
args:
  - {name: x, shape: [100000], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 100000}
