cody_test(action SOURCES action.c LIBS cody-proto)
