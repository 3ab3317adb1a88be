source: ../kernels/scale.cu
gridDim: 32
blockDim: 2000
args:
  - {name: x, shape: [64000], init: i + 1}
  - {name: y, shape: [64000], expect: "2 * x[i]"}
  - {name: n, value: 64000}
