// The verifying kernels. They serve every type and every GPU, so the build compiles them.
#include "plugin/device/compare.cuh"
#include "plugin/device/survey.cuh"
