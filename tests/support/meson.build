test_sources += files('support.cpp')
