cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

find_package(graft 0.1 REQUIRED)
add_executable(consumer core.cpp)
target_link_libraries(consumer PRIVATE graft::graft)
