# Trusted applications for tests/tee/test_tee_core.py. client/tee/ta/CMakeLists.txt includes this.
set(here ${CMAKE_CURRENT_LIST_DIR})

# Today's application, with one call replaced.
add_library(dying OBJECT EXCLUDE_FROM_ALL ${here}/dying.c)
add_application(dying UUID ${uuid} KEY ${published_key} PARTS dying ${parts} softmali
  OPTIONS --wrap=TEE_InvokeTACommand)
add_library(older OBJECT EXCLUDE_FROM_ALL ${here}/older.c)
add_application(older UUID ${uuid} KEY ${published_key} PARTS older ${parts} softmali
  OPTIONS --wrap=cody_ta_measure)

foreach(name probe stranger)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${here}/probe.c libc.c
    ${CODY_TA_KIT}/src/user_ta_header.c)
  target_include_directories(${name} BEFORE PRIVATE ${here})
endforeach()
target_compile_definitions(stranger PRIVATE STRANGER)
add_application(probe UUID ${uuid} KEY ${published_key} PARTS probe)
add_application(stranger UUID 00000001-0000-0000-0000-000000000000 KEY ${published_key}
  PARTS stranger)
add_custom_target(test-applications DEPENDS dying-ta older-ta probe-ta stranger-ta)
