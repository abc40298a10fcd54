"""Which customers a split may draw on."""

import hashlib

SPLITS = ("train", "test")


def split_of(customer_id: str) -> str:
    """Two customers in three are for training. It holds for every seed and every suite."""
    return "test" if hashlib.sha256(customer_id.encode()).digest()[0] % 3 == 0 else "train"
