test_sources += files('gpu_checks_test.cpp')
test_sources += files('scout_test.cpp')
test_sources += files('screen_test.cpp')
test_sources += files('unset_variables_test.cpp')
