cody_test(tee-seal SOURCES seal.c LIBS cody-seal)
cody_test(tee-service SOURCES service.c device.c LIBS cody-tee cody-service replay-rig)
