# ta/ is built apart, for OP-TEE, by image/ta.sh; pta/ belongs in a board's OP-TEE core.
file(GLOB service CONFIGURE_DEPENDS service/*.c)
add_library(cody-service STATIC ${service} linux.c)
target_link_libraries(cody-service PUBLIC cody-seal cody-gpushim cody-host)

add_library(cody-tee STATIC enroll.c link.c optee.c record.c replay.c)
target_link_libraries(cody-tee PUBLIC cody-daemon cody-record cody-seal)
