source: ../kernels/scale.cu
gridDim: 2
blockDim: 2048
args:
  - {name: x, shape: [2 * blockDim.x], init: i + 1}
  - {name: y, shape: [2 * blockDim.x], expect: "2 * x[i]"}
  - {name: n, value: 2 * blockDim.x}
