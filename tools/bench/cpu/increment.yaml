# The most memory for its size: the one buffer is kept as it was before, and each element is read and written.
source: kernels.cu
kernel: increment
params: {n: 1 << 26}
cover: n
blockDim: 256
args:
  - {name: values, shape: [n], init: i % 1000, expect: "values[i] + 1"}
