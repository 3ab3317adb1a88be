source: ../kernels/sum.cu
gridDim: 5
blockDim: 200
sharedMemBytes: 800
args:
  - {name: x, shape: [1000], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 1000}
