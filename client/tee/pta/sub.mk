# For OP-TEE's build, which comes here from core/pta/sub.mk (client/tee/image/core.sh).
incdirs-y += ../../..
srcs-y += caller.c gpu.c identity.c interrupts.c boards/$(CODY_BOARD).c
