pkg_check_modules(SSH REQUIRED IMPORTED_TARGET libssh>=0.9)
program(link libexec/subagentd main.c session.c settings.c)
target_link_libraries(link common PkgConfig::SSH)
