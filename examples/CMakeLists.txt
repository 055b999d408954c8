# Builds the example against an installed thaw.
cmake_minimum_required(VERSION 3.18)
project(thaw_example LANGUAGES C)

find_package(thaw REQUIRED)
add_executable(recommend recommend.c)
target_link_libraries(recommend thaw::thaw)
