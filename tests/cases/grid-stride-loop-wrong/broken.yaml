source: ../kernels/sum_forgetful.cu
gridDim: 2
blockDim: 128
args:
  - {name: x, shape: [1024], init: i + 1}
  - {name: y, shape: [1], init: 0, expect: reduce_sum(x)}
  - {name: n, value: 1024}
