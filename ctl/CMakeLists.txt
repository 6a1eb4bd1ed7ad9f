# What every front end needs: the connection to the daemon, and ways to show what it says.
file(GLOB sources CONFIGURE_DEPENDS client/*.c render/*.c)
add_library(front STATIC ${sources})
target_link_libraries(front PUBLIC common)

file(GLOB sources CONFIGURE_DEPENDS cli/*.c commands/*.c mcp/*.c doctor/*.c)
program(subagentctl bin main.c ${sources})
target_link_libraries(subagentctl front)
quick_start(subagentctl)

pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw>=6.1)
file(GLOB sources CONFIGURE_DEPENDS top/*.c)
program(dashboard libexec/subagentd ${sources})
target_link_libraries(dashboard front PkgConfig::CURSES)
