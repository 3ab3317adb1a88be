sources += files('result.cpp')
