test_sources = files('main.cpp')
subdir('support')
subdir('base')
subdir('result')
subdir('manifest')
subdir('ptx')
subdir('compile')
subdir('launch')
subdir('device')
subdir('plugin')
subdir('job')
subdir('batch')
subdir('report')
subdir('cli')
subdir('project')
subdir('examples')

# Debian's doctest has no pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)

executable('tests', test_sources,
  dependencies: [runner_core, cpp.find_library('rapidcheck')],
  cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  override_options: ['optimization=0'],
  build_by_default: false)
