source: ../kernels/scale.cu
gridDim: 100 / 256
blockDim: 256
args:
  - {name: x, shape: [100], init: i + 1}
  - {name: y, shape: [100], expect: "2 * x[i]"}
  - {name: n, value: 100}
