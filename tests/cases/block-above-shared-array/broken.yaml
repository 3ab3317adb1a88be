source: ../kernels/sum_static.cu
gridDim: 4
blockDim: 256
args:
  - {name: x, shape: [1000], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 1000}
