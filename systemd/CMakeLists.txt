# The units name the programs by path, and `cmake --install --prefix` chooses that only at installation.
install(CODE "set(UNIT_SOURCES [[${CMAKE_CURRENT_SOURCE_DIR}]])")
install(SCRIPT install.cmake)
