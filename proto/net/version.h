/* The version of wire.proto's conversation. A cloud serves every version up to its own. */
#ifndef CODY_PROTO_NET_VERSION_H
#define CODY_PROTO_NET_VERSION_H

#define CODY_WIRE_VERSION 1u

#endif
