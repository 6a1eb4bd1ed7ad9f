cmake_minimum_required(VERSION 3.22)
project(subagentd VERSION 0.1.0 DESCRIPTION "Supervisor for coding agents and background jobs" LANGUAGES C)

option(SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(FUZZ "Build tests/fuzz with libFuzzer, which takes clang" OFF)
option(QUICK_START "Link GLib and json-c into the short-lived programs of a release build" ON)
option(BUILD_TESTING "Build the unit tests" ON)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Debug)
endif()

add_compile_definitions(_GNU_SOURCE SUBAGENT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wformat=2 -Wno-format-nonliteral -Wmissing-prototypes
                    -Wstrict-prototypes -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
                    -fstack-protector-strong)
add_link_options(-Wl,--as-needed)
if(SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
if(FUZZ)
    add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
pkg_check_modules(BASE REQUIRED IMPORTED_TARGET glib-2.0>=2.72 json-c>=0.15)
pkg_check_modules(DAEMON REQUIRED IMPORTED_TARGET libevent_core>=2.1 sqlite3>=3.37 yaml-0.1 libsystemd)

# The build tree has the layout of an installation, so the programs find their files in the same way in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/etc ${PROJECT_BINARY_DIR}/share/subagentd SYMBOLIC)
install(DIRECTORY etc/ DESTINATION share/subagentd PATTERN __pycache__ EXCLUDE PATTERN completions EXCLUDE)
install(FILES etc/completions/subagentctl.bash DESTINATION share/bash-completion/completions RENAME subagentctl)
install(FILES etc/completions/subagentctl.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh does not search site-functions under /usr.
install(CODE [[
    set(zsh_functions site-functions)
    if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
        set(zsh_functions vendor-completions)
    endif()]])
install(FILES etc/completions/subagentctl.zsh DESTINATION "share/zsh/\${zsh_functions}" RENAME _subagentctl)

# All that is installed, without the tests.
add_custom_target(product)

# program(NAME DIRECTORY SOURCE...): an executable that is built and installed in DIRECTORY.
function(program name directory)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
    add_dependencies(product ${name})
    install(TARGETS ${name} DESTINATION ${directory})
endfunction()

# quick_start(NAME): loading the shared libraries is a quarter of what a short command costs. Where the distribution
# has their archives, they come first on the link line and leave the shared ones unneeded.
find_library(GLIB_ARCHIVE libglib-2.0.a)
find_library(JSON_ARCHIVE libjson-c.a)
find_library(PCRE_ARCHIVE libpcre2-8.a)
function(quick_start name)
    if(QUICK_START AND CMAKE_BUILD_TYPE STREQUAL Release AND GLIB_ARCHIVE AND JSON_ARCHIVE AND PCRE_ARCHIVE)
        target_link_libraries(${name} common ${GLIB_ARCHIVE} ${JSON_ARCHIVE} ${PCRE_ARCHIVE} m)
        target_link_options(${name} PRIVATE -Wl,--gc-sections)
    endif()
endfunction()

add_subdirectory(common)
add_subdirectory(daemon)
add_subdirectory(ctl)
add_subdirectory(docs)
add_subdirectory(systemd)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()

set(CPACK_GENERATOR DEB)
# The units must name /usr, not the directory in which the package is put together.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
                                                WORLD_EXECUTE)
set(CPACK_PACKAGE_CONTACT "The subagentd project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs programs such as Claude Code, Codex and pi in tmux, and jobs on SSH hosts.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tmux (>= 3.3), git (>= 1:2.38), openssh-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/systemd/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/systemd/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
