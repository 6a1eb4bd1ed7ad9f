cmake_minimum_required(VERSION 3.22)
project(subagentd VERSION 0.1.0 DESCRIPTION "Supervisor for coding agents and background jobs" LANGUAGES C)

option(SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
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
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
pkg_check_modules(BASE REQUIRED IMPORTED_TARGET glib-2.0>=2.72 json-c>=0.15)
pkg_check_modules(DAEMON REQUIRED IMPORTED_TARGET libevent_core>=2.1 sqlite3>=3.37 yaml-0.1 libsystemd)

# The build tree has the layout of an installation, so the programs find their files in the same way in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/etc ${PROJECT_BINARY_DIR}/share/subagentd SYMBOLIC)
install(DIRECTORY etc/ DESTINATION share/subagentd PATTERN __pycache__ EXCLUDE)

# program(NAME DIRECTORY SOURCE...): an executable that is built and installed in DIRECTORY.
function(program name directory)
    add_executable(${name} ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
    install(TARGETS ${name} DESTINATION ${directory})
endfunction()

add_subdirectory(common)
add_subdirectory(daemon)
add_subdirectory(ctl)
add_subdirectory(systemd)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
