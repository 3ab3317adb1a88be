cli_sources += files('main.cpp')
