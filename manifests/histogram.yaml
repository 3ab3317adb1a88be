# A histogram of bytes, checked by a whole-buffer plugin.
source: ../kernels_src/histogram.cu
params: {n: 1000003}
gridDim: auto
blockDim: 256
args:
  - name: keys
    shape: [n]
    init: randint(0, 256)
  - name: bins
    shape: [256]
    init: 0
    expect: {plugin: histogram, args: [keys]}
  - {name: n, value: n}
