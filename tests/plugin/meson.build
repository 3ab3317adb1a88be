test_sources += files('builtins_test.cpp')
test_sources += files('user_plugins_test.cpp')
