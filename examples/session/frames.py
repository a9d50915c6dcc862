"""Usage: frames.py SOCKET BUNDLE PHOTO... Prints the class of each photo.

Only the trusted client, here in gpushimd, sees the weights. They are unsealed once, for all frames.
"""
import sys
from pathlib import Path

import cody

socket, bundle, *photos = sys.argv[1:]
try:
    with cody.InferenceSession(bundle, runtime="daemon-tee", socket=socket) as session:
        [image] = session.get_inputs()
        for photo in photos:
            print(session.run(None, {image.name: Path(photo)})[0].argmax(), flush=True)
except cody.Error as error:
    sys.exit(f"frames.py: {error}")
