test_sources += files('layers_test.cpp')
