# The command. It holds the core, so it runs from anywhere without libthaw.so.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c src/cli/commands/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(command_parts STATIC ${command_sources})
target_include_directories(command_parts PUBLIC src)
target_include_directories(command_parts SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
target_link_libraries(command_parts PUBLIC server thaw_core PkgConfig::nettle ${CMAKE_DL_LIBS})

add_executable(command src/cli/main.c)
target_link_libraries(command command_parts)
set_target_properties(command PROPERTIES OUTPUT_NAME thaw)

# The manual page and shell completion come from the same tables as the command's help.
file(GLOB manual_sources CONFIGURE_DEPENDS src/cli/manual/*.c)
add_executable(write_manual ${manual_sources})
target_link_libraries(write_manual command_parts)
set(manual_files thaw.1 thaw.bash _thaw thaw.fish)
add_custom_command(OUTPUT ${manual_files} COMMAND write_manual DEPENDS write_manual)
add_custom_target(manual ALL DEPENDS ${manual_files})
