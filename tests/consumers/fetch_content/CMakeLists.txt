cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

include(FetchContent)
# Where the consumer with add_subdirectory has it too, so that ccache serves both.
FetchContent_Declare(graft GIT_REPOSITORY "${GRAFT_URL}" GIT_TAG main SOURCE_DIR "${PROJECT_SOURCE_DIR}/graft")
FetchContent_MakeAvailable(graft)
add_executable(consumer core.cpp)
target_link_libraries(consumer PRIVATE graft::graft)
