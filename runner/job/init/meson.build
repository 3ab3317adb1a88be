sources += files('draft.cpp')
sources += files('init.cpp')
sources += files('kernel_body.cpp')
