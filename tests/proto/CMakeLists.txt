cody_test(action SOURCES action.c LIBS cody-proto)
cody_test(expr SOURCES expr.c LIBS cody-proto)
