# One of the kernels, launched `launches` times. tools/benchmark takes the rate from the difference between two counts.
source: kernels.cu
params: {n: 1 << 18, launches: 1}
buffers:
  - {name: in, type: float, shape: [n], init: 1}
  - {name: out, type: float, shape: [n], check: "out[i] > 0"}
steps:
  - {kernel: streaming, cover: n, blockDim: 256, args: [in, out], repeat: launches}
