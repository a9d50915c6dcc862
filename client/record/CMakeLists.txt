find_package(Threads REQUIRED)
add_library(cody-record STATIC attempt.c link.c private_cloud.c record.c)
target_link_libraries(cody-record PUBLIC cody-gpushim cody-gpu cody-host Threads::Threads)
