pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB units CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${units})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} daemon front PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/unit)
endforeach()
target_sources(test_readonly PRIVATE ${PROJECT_SOURCE_DIR}/daemon/hook/readonly.c)

add_subdirectory(fuzz)
