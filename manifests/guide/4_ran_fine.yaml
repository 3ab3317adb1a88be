# A launch that seemed to run, because nobody asked the driver. See docs/launch-dimensions.md.
source: ../../kernels_src/guide/increment.cu
target: GeForce 8800 GTX
raises: grid-too-large
params: {n: 1 << 31}
gridDim: n / 256
blockDim: 256
args:
  - name: values
    shape: [n]
    init: i
    expect: values[i] + 1
  - {name: n, value: n}
