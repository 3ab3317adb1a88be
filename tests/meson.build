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

executable('tests', test_sources,
  dependencies: [runner_core, dependency('doctest'), cpp.find_library('rapidcheck')],
  cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS'],
  override_options: ['optimization=0'],
  build_by_default: false)
