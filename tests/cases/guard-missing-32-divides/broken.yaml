source: ../kernels/scale_unguarded.cu
gridDim: 5
blockDim: 256
args:
  - {name: x, shape: [1056], init: i + 1}
  - {name: y, shape: [1056], expect: "2 * x[i]"}
  - {name: n, value: 1056}
