source: ../kernels/sum_partials.cu
defines: {BLOCK: 96}
gridDim: ceil_div(1000, BLOCK)
blockDim: BLOCK
args:
  - {name: x, shape: [1000], init: i + 1}
  - {name: y, shape: [gridDim.x], expect: {sum: reduce_sum(x)}}
  - {name: n, value: 1000}
