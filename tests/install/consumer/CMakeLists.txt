cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(rhoflow 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE rhoflow::rhoflow)

add_executable(disc ../../../examples/own/disc.cpp)
target_link_libraries(disc PRIVATE rhoflow::rhoflow)
