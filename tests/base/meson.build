test_sources += files('type_test.cpp')
