source: ../kernels/sum_racy.cu
gridDim: 1
blockDim: 2048
sharedMemBytes: 8192
args:
  - {name: x, shape: [2048], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 2048}
