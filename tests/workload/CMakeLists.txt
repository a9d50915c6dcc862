cody_test(plan SOURCES plan.c LIBS cody-proto)
