cmake_minimum_required(VERSION 3.22)
project(my_opt CXX)

find_package(graft 0.1 REQUIRED COMPONENTS driver)
add_executable(my-opt my_opt.cpp)
target_link_libraries(my-opt PRIVATE graft::driver)
