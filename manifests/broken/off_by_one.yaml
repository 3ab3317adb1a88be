# A good launch of a kernel whose loop stops one short.
raises: mismatch
source: ../../kernels_src/broken/mistakes.cu
kernel: row_sums_short
params: {rows: 20000, columns: 10}
cover: rows
blockDim: 128
args:
  - name: in
    shape: [rows, columns]
    init: uniform(-1, 1)
  - name: out
    shape: [rows]
    expect: reduce_sum(in, 1)
  - {name: rows, value: rows}
  - {name: columns, value: columns}
