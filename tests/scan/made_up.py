"""Credentials that were never issued, put together here so that no scanner trips on this file."""

import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits


def noise(length, seed=0, alphabet=ALPHANUMERIC):
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


def github(seed=0):
    return "gh" + "p_" + noise(36, seed)


def private_key(seed=0):
    lines = [noise(64, f"{seed}/{line}", ALPHANUMERIC + "+/") for line in range(6)]
    label = "RSA PRIVATE" + " KEY-----"
    return "\n".join([f"-----BEGIN {label}", *lines, f"-----END {label}"])
