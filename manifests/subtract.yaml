# A grid-stride subtraction, bound by memory bandwidth. Try `runner tune manifests/subtract.yaml --set n=268435456`.
source: ../kernels_src/subtract.cu
params: {n: 1000003, threads: 256, rounds: 1}  # A thread takes four floats in each round.
gridDim: ceil_div(n, 4 * threads * rounds)
blockDim: threads
args:
  - name: a
    shape: [n]
    init: uniform(-1, 1)
  - name: b
    shape: [n]
    init: uniform(-1, 1)
  - name: c
    shape: [n]
    expect: a[i] - b[i]
  - {name: n, value: n}
work: {bytes: 3 * n * sizeof(float), operations: n}
tune:
  space: {threads: [128, 256, 512, 1024], rounds: [1, 2, 4, 16]}
