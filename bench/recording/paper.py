"""Table 1 of "Safe and Practical GPU Acceleration in TrustZone" (Park and Lin), the CODY paper."""
from typing import NamedTuple


class Row(NamedTuple):
    jobs: int
    m: int  # these three are blocking round trips
    md: int
    mds: int
    naive_mb: float
    m_mb: float


TABLE_1 = {
    "mnist": Row(23, 2837, 585, 65, 3.07, 0.75),
    "alexnet": Row(60, 5008, 1392, 196, 454.91, 4.22),
    "mobilenet": Row(104, 7307, 2097, 320, 37.39, 11.79),
    "squeezenet": Row(98, 7373, 2049, 303, 41.26, 11.3),
    "resnet12": Row(111, 8326, 2352, 345, 151.16, 12.96),
    "vgg16": Row(96, 7662, 2184, 309, 1215.23, 10.21),
}
