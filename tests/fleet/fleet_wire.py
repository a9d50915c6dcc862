"""The protocol by hand, for peers that the real client would never be."""
import io
import select
import socket
import ssl
import struct
import threading
from contextlib import suppress

from varint import read_varint, varints

# Field numbers of proto/net/wire.proto.
HELLO, ANSWER, HEARTBEAT = 1, 2, 3
BATCH, SIGNED, REFUSAL, PROGRESS = 1, 2, 3, 4
GPU, PLAN, MODE, PROGRESS_MS = 2, 3, 4, 10
NAIVE = 1
RESULTS, DIGEST = 2, 6
REASON, RETRY_AFTER_MS = 1, 2


def encode(fields):
    return b"".join(varints(tag << 3, value) if isinstance(value, int)
                    else varints(tag << 3 | 2, len(value)) + value
                    for tag, value in fields.items())


def decode(data):
    stream, fields = io.BytesIO(data), {}
    while stream.tell() < len(data):
        key, value = read_varint(stream), read_varint(stream)
        fields[key >> 3] = stream.read(value) if key & 7 else value
    return fields


def frame(payload):
    return struct.pack("<I", len(payload)) + payload


def receive_exactly(link, size):
    data = b""
    while len(data) < size:
        if not (more := link.recv(size - len(data))):
            raise EOFError
        data += more
    return data


def receive(link):
    """The next message, as its kind and its fields."""
    size, = struct.unpack("<I", receive_exactly(link, 4))
    (kind, body), = decode(receive_exactly(link, size)).items()
    return kind, decode(body)


def send(link, kind, fields):
    link.sendall(frame(encode({kind: encode(fields)})))


def refusal(link):
    """Skips batches and progress until the refusal, and returns its reason."""
    while (message := receive(link))[0] in (BATCH, PROGRESS):
        pass
    assert message[0] == REFUSAL
    return message[1][REASON].decode()


def connect(cloud, pem=None, protocol="cody/1", version=ssl.TLSVersion.TLSv1_3):
    context = ssl.create_default_context(cafile=cloud.home / "local" / "root.crt")
    context.set_alpn_protocols([protocol])
    context.maximum_version = version
    if pem:
        context.load_cert_chain(pem)
    return context.wrap_socket(socket.create_connection(("127.0.0.1", cloud.port), 120),
                               server_hostname="127.0.0.1")


def impostor(cloud):
    """A TLS server's context with the keys of the test's own node."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cloud.home / "node.pem")
    return context


def capture_hello(cloud, device, *options):
    """The hello that the real client sends."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        client = device.start(*options, cloud=f"127.0.0.1:{server.getsockname()[1]}")
        with impostor(cloud).wrap_socket(server.accept()[0], server_side=True) as link:
            hello = receive(link)[1]
            send(link, REFUSAL, {REASON: b"thank you"})
            client.communicate()
    return hello


class Liar(threading.Thread):
    """Stands between a real client and its cloud.

    `lie` may change the client's messages, and `hear` is shown the cloud's.
    """

    def __init__(self, cloud, device, lie, hear=lambda kind, fields: None, connections=1):
        super().__init__(daemon=True)
        self.connections = connections
        self.cloud, self.device, self.lie, self.hear = cloud, device, lie, hear
        self.server = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.server.getsockname()[1]}"
        self.start()

    def run(self):
        with self.server:
            for _ in range(self.connections):
                self.carry()

    def carry(self):
        with (suppress(EOFError, OSError),
              impostor(self.cloud).wrap_socket(self.server.accept()[0], server_side=True) as client,
              connect(self.cloud, self.device.pem()) as cloud):
            links = {client: cloud, cloud: client}
            while True:
                ready = [link for link in links if link.pending()]
                ready = ready or select.select(links, [], [])[0]
                kind, fields = receive(ready[0])
                (self.lie if ready[0] is client else self.hear)(kind, fields)
                send(links[ready[0]], kind, fields)
