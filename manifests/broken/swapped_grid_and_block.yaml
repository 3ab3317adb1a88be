# <<<threads, blocks>>> in place of <<<blocks, threads>>>.
raises: block-too-large
source: ../../kernels_src/increment.cu
params: {n: 1000000}
gridDim: 256
blockDim: ceil_div(n, 256)
args:
  - name: a
    shape: [n]
    init: i
    expect: a[i] + 1
  - {name: n, value: n}
