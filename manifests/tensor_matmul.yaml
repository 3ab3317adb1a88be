# A product of half matrices on the tensor cores.
source: ../kernels_src/tensor_matmul.cu
params: {n: 200}
gridDim: [(n + 15) / 16, (n + 15) / 16]
blockDim: 32
args:
  - name: a
    shape: [n, n]
    init: uniform(-1, 1)
  - name: b
    shape: [n, n]
    init: uniform(-1, 1)
  - name: c
    shape: [n, n]
    expect: matmul(a, b)
  - {name: n, value: n}
