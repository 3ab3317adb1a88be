sources += files('launch_text.cpp')
