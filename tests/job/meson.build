test_sources += files('data_file_test.cpp')
test_sources += files('verdict_test.cpp')
test_sources += files('init_test.cpp')
