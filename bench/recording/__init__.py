"""The recording delay of the paper's networks, in every mode, over simulated links."""
