# It sits beside cody, since it too finds cody-cloud in its own folder.
add_executable(test-tampering-cody tamper.c)
target_link_libraries(test-tampering-cody PRIVATE cody-commands)
target_link_options(test-tampering-cody PRIVATE
  LINKER:--wrap=cody_canonical_add,--wrap=cody_recording_assemble,--wrap=cody_channel_send_message)

add_executable(test-request request.c)
target_link_libraries(test-request PRIVATE cody-record)

cody_test(history SOURCES history.c LIBS cody-speculation)
cody_test(canonical SOURCES canonical.c LIBS cody-net)
cody_test(gpushim SOURCES gpushim.c LIBS cody-gpushim cody-session cody-gpu cody-host)
