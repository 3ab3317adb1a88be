runner_includes = include_directories('.')

sources = []      # built at the project's optimisation level
hot_sources = []  # inner loops, always built at -O3
parts = []        # libraries with flags of their own
cli_sources = []

# The command for the runner's own kernels. NVRTC would take longer for them than for a user's kernel.
compile_ptx = [find_program('python3'), files('../tools/compile_ptx.py'), cuda_root, '@INPUT@', '@OUTPUT@',
  '-std=c++17', '-default-device', '-I' + meson.current_source_dir()]

subdir('base')
subdir('result')
subdir('manifest')
subdir('ptx')
subdir('check')
subdir('compile')
subdir('screen')
subdir('launch')
subdir('profile')
subdir('device')
subdir('plugin')
subdir('job')
subdir('batch')
subdir('report')
subdir('cli')

generated = custom_target('resources',
  input: resources,
  output: 'resources.cpp',
  command: [find_program('python3'), files('../tools/embed.py'), meson.project_source_root(), '@OUTPUT@', '@INPUT@'])

build_facts = configuration_data()
build_facts.set_quoted('RUNNER_VERSION', meson.project_version())
# A package must not load libraries from the checkout that it was built in (see packaging/meson.build).
build_facts.set_quoted('RUNNER_CUDA_ROOT', toolkit_is_fetched or get_option('wheel') ? '' : cuda_root)
configure_file(output: 'build_facts.hpp', configuration: build_facts)

# Many files are compiled as one unit, since they instantiate the same templates, which is most of the work. Names in
# their anonymous namespaces must therefore differ. A unit is a folder, with the sub-folders and others named here.
fs = import('fs')
unit_of_folder = {
  'ptx': 'base',
  'result': 'batch', 'report': 'batch',
  'launch': 'job', 'launch/repair': 'job', 'plugin': 'job',
  'job/diagnosis': 'job/diagnosis', 'job/init': 'job/init', 'job/checking': 'job/checking',
  'device/sample': 'device/gpu',
  'device/cpu/code': 'device/cpu', 'device/cpu/decode': 'device/cpu',
  'device/cpu/execute': 'device/cpu', 'device/cpu/memory': 'device/cpu',
  'device/cpu/instructions/matrix': 'device/cpu/instructions',
}
# These run once a job, not once an element or a token. Light optimisation builds them in two thirds of the time.
cold_units = [
  'batch', 'batch/fuzz', 'check', 'compile', 'device/gpu', 'job', 'job/checking', 'manifest', 'profile', 'screen']
units = {'hot': [], 'core': [], 'cold': [], 'cli': []}
foreach list_name, list : {'hot': hot_sources, 'core': sources, 'cli': cli_sources}
  members_by_unit = {}
  includes_by_unit = {}
  foreach member : list
    folder = ('/' + fs.parent(member)).split('/runner/')[-1]
    unit = folder
    if list_name == 'core'
      unit = unit_of_folder.get(folder, folder.startswith('job/') ? 'job' : folder)
    endif
    line = '#include "@0@"\n'.format(folder / fs.name(member))
    members_by_unit += {unit: members_by_unit.get(unit, []) + [member]}
    includes_by_unit += {unit: includes_by_unit.get(unit, '') + line}
  endforeach
  foreach unit, members : members_by_unit
    group = list_name == 'core' and unit in cold_units ? 'cold' : list_name
    joined = configure_file(
      input: 'unit.cpp.in', output: '@0@_@1@.cpp'.format(group, unit.underscorify()),
      configuration: {'INCLUDES': includes_by_unit[unit]})
    # Each family of instructions has an `add` and a `multiply` of its own.
    stays_apart = not get_option('join_sources') or (group == 'hot' and unit == 'device/cpu/instructions')
    units += {group: units[group] + (stays_apart ? members : [joined])}
  endforeach
endforeach

precompiled = 'base/pch/libraries.hpp'
# Else a register's lanes are copied 16 bytes at a time, and the next instruction's wider load waits for those stores.
# clang-tidy, which reads a build without joined sources, does not know these options.
wide_copies = get_option('join_sources') ? cpp.get_supported_arguments('-mmove-max=512', '-mstore-max=512') : []
parts += static_library('hot', units['hot'], cpp_pch: precompiled,
  # The first two change no result, and loops over floats vectorise only with them.
  # The last lets a function be inlined into others of its unit.
  cpp_args: ['-fno-math-errno', '-fno-trapping-math', '-fno-semantic-interposition', wide_copies],
  dependencies: libraries, include_directories: runner_includes, override_options: ['optimization=3'])
parts += static_library('core', units['core'], generated, cpp_pch: precompiled,
  dependencies: libraries, include_directories: runner_includes)
parts += static_library('cold', units['cold'], cpp_pch: precompiled,
  dependencies: libraries, include_directories: runner_includes, override_options: ['optimization=g'])
runner_core = declare_dependency(link_with: parts, dependencies: libraries, include_directories: runner_includes)

runner = executable('runner', units['cli'], dependencies: runner_core,
  override_options: ['optimization=g'], install: true, install_dir: tree / get_option('bindir'))
