builtin_plugins = []
resources += builtin_plugins
