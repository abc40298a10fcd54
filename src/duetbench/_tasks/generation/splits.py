"""Divides customers between the training and test splits."""

import hashlib

SPLITS = ("train", "test")


def split_of(customer_id: str) -> str:
    """ "train" for two ids in three and "test" for the rest, whatever the seed or suite."""
    return "test" if hashlib.sha256(customer_id.encode()).digest()[0] % 3 == 0 else "train"
