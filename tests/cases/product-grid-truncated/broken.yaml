source: ../kernels/matmul.cu
gridDim: [40 / 16, 40 / 16]
blockDim: [16, 16]
args:
  - {name: a, shape: [40, 40], init: "uniform(-1, 1)"}
  - {name: b, shape: [40, 40], init: "uniform(-1, 1)"}
  - {name: c, shape: [40, 40], expect: "matmul(a, b)"}
  - {name: n, value: 40}
