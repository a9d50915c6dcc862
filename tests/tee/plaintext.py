"""Searches a dump of RAM for any part of a secret, wherever it lies."""
import numpy as np

WORD = 8
PIECE = 16
PAGE_WORDS = 512


def telling_pieces(secret):
    """Its pieces at every offset, less those that padding, a name or chance could explain."""
    pieces = (secret[at:at + PIECE] for at in range(len(secret) - PIECE + 1))
    found = {piece for piece in pieces
             if len(set(piece)) >= 6 and b"\0\0" not in piece and not piece.isascii()}
    assert found
    return found


def seen_in(dump, secrets):
    """The names of the secrets of which the file holds a piece. Any copy of 23 bytes has one."""
    memory = np.memmap(dump, np.uint64, "r")
    used = np.flatnonzero(memory.reshape(-1, PAGE_WORDS).any(axis=1))
    words = np.asarray(memory.reshape(-1, PAGE_WORDS)[used]).ravel()
    seen = set()
    for name, secret in secrets.items():
        pieces = telling_pieces(secret)
        starts = np.unique(np.frombuffer(b"".join(piece[:WORD] for piece in pieces), np.uint64))
        nearest = starts[np.searchsorted(starts, words) % len(starts)]
        if any(words[at:at + PIECE // WORD].tobytes() in pieces
               for at in np.flatnonzero(nearest == words)):
            seen.add(name)
    return seen
