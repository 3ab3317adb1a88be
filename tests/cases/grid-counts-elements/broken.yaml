source: ../kernels/scale_unguarded.cu
gridDim: 1024
blockDim: 256
args:
  - {name: x, shape: [1024], init: i + 1}
  - {name: y, shape: [1024], expect: "2 * x[i]"}
  - {name: n, value: 1024}
