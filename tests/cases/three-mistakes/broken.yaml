source: ../kernels/sum.cu
gridDim: 5000 / 2048
blockDim: 2048
args:
  - {name: x, shape: [5000], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 5000}
