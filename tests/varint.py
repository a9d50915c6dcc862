"""LEB128, which cody's formats and Protocol Buffers share."""


def varints(*numbers):
    encoded = bytearray()
    for number in numbers:
        while number > 0x7f:
            encoded.append(number & 0x7f | 0x80)
            number >>= 7
        encoded.append(number)
    return bytes(encoded)


def read_varint(file):
    byte = file.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7f | read_varint(file) << 7
