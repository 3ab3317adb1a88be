source: ../kernels/sum.cu
gridDim: 4
blockDim: 256
sharedMemBytes: 256
args:
  - {name: x, shape: [1000], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 1000}
