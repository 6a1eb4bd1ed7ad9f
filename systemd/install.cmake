# Installs the units, with the prefix filled in.

# Makes a path stand for itself between the double quotes of a unit's command line.
function(quote result path)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" path "${path}")
    string(REGEX REPLACE "([%$])" "\\1\\1" path "${path}")
    set(${result} "${path}" PARENT_SCOPE)
endfunction()

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
# The units run the programs through env(1), which would take such a path for a variable.
if(prefix MATCHES "=")
    message(FATAL_ERROR "cannot install into ${prefix}: choose a prefix without \"=\"")
endif()
quote(PREFIX "${prefix}")

# The manager's PATH has only the system's directories. The daemon looks there for tmux, ssh and the notify command.
set(SEARCH_PATH "%h/.local/bin:%h/bin:\${PATH}")
find_program(tmux tmux NO_CACHE)
if(tmux AND NOT prefix STREQUAL "/usr")
    get_filename_component(tmux_dir "${tmux}" DIRECTORY)
    quote(tmux_dir "${tmux_dir}")
    string(APPEND SEARCH_PATH ":${tmux_dir}")
endif()

# In ~/.local only share/ is searched; packages use lib/.
if(prefix STREQUAL "/usr")
    set(destination "${prefix}/lib/systemd/user")
else()
    set(destination "${prefix}/share/systemd/user")
endif()

file(INSTALL "${UNIT_SOURCES}/subagentd.socket" DESTINATION "${destination}")
foreach(unit subagentd.service subagentd-tmux.service)
    message(STATUS "Installing: $ENV{DESTDIR}${destination}/${unit}")
    configure_file("${UNIT_SOURCES}/${unit}.in" "$ENV{DESTDIR}${destination}/${unit}" @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${destination}/${unit}")
endforeach()
