# Each folder includes only those after it.
set(layers inspect api agent job harness worktree tmux events config store os)
list(TRANSFORM layers APPEND /*.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layers})
add_library(daemon STATIC ${sources})
target_link_libraries(daemon PUBLIC common PkgConfig::DAEMON)

program(subagentd bin main.c)
target_link_libraries(subagentd daemon)

program(hook libexec/subagentd hook/hook.c hook/payload.c)
target_link_libraries(hook common)
quick_start(hook)
program(guard libexec/subagentd hook/guard.c hook/payload.c hook/readonly.c)
target_link_libraries(guard common)

file(GLOB git_sources CONFIGURE_DEPENDS git/*.c)
program(subagent-git libexec/subagentd ${git_sources})
target_link_libraries(subagent-git common)

program(runner libexec/subagentd runner/main.c runner/descendants.c runner/output.c)
target_link_libraries(runner common)
quick_start(runner)

add_subdirectory(job)
add_subdirectory(ssh)
