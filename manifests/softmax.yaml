# A softmax over rows.
source: ../kernels_src/softmax.cu
params: {rows: 601, columns: 77, warps: 4}
gridDim: ceil_div(rows, warps)
blockDim: [32, warps]
args:
  - name: in
    shape: [rows, columns]
    init: uniform(90, 100)  # expf overflows at 88.7, so a kernel that forgets to subtract the maximum fails.
  - name: out
    shape: [rows, columns]
    expect: softmax(in)
  - {name: rows, value: rows}
  - {name: columns, value: columns}
tune:
  space: {warps: [1, 2, 4, 8, 16]}
