source: ../kernels/scale.cu
params: {n: 5000}
gridDim: 1
blockDim: n
args:
  - {name: x, shape: [n], init: i + 1}
  - {name: y, shape: [n], expect: "2 * x[i]"}
  - {name: n, value: n}
