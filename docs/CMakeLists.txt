file(GLOB pages CONFIGURE_DEPENDS *.md)
install(FILES ${pages} DESTINATION share/doc/subagentd/docs)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/subagentd)

find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
    message(WARNING "lowdown is not installed, so there will be no man pages")
    return()
endif()

# man_page(NAME SECTION PAGE SUMMARY SYNOPSIS): a man page made of a page of the manual.
function(man_page name section page summary synopsis)
    set(output ${PROJECT_BINARY_DIR}/share/man/man${section}/${name}.${section})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man${section})
    string(TOUPPER ${name} title)
    add_custom_command(
        OUTPUT ${output}
        COMMAND awk -v name=${name} -v "summary=${summary}" -v "synopsis=${synopsis}"
                -f ${CMAKE_CURRENT_SOURCE_DIR}/man.awk ${CMAKE_CURRENT_SOURCE_DIR}/${page} > ${name}.md
        COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-metadata --parse-no-autolink -M title=${title}
                -M section=${section} -M "source=subagentd ${PROJECT_VERSION}" -o ${output} ${name}.md
        DEPENDS ${page} man.awk
        VERBATIM)
    add_custom_target(man-${name} ALL DEPENDS ${output})
    add_dependencies(product man-${name})
    install(FILES ${output} DESTINATION share/man/man${section})
endfunction()

man_page(subagentd 1 service.md "supervise coding agents and background jobs" "subagentd [OPTION...]")
man_page(subagentctl 1 commands.md "run and steer coding agents and background jobs" "subagentctl COMMAND [ARGUMENT...]")
man_page(subagentd-config 5 configuration.md "configuration and roles of subagentd" "")
man_page(subagentd-harness 5 custom-harnesses.md "manifests and signals of custom harnesses" "")
man_page(subagentd-protocol 7 protocol.md "JSON-RPC socket of subagentd" "")
