"""Runs the soak and prints JSON. It takes the firmware's folder, days, turns and a seed."""

import json
import random
import sys

sys.path.insert(0, sys.argv[0].rsplit("/", 2)[0])
sys.path.insert(0, sys.argv[1])
random.seed(int(sys.argv[4]))

from month import vendor  # noqa: E402

vendor.install()

import companion.preload  # noqa: E402, F401
from month.life import Life  # noqa: E402

print(json.dumps(Life().live(int(sys.argv[2]), int(sys.argv[3]))))
