"""Finds broken tasks and tools without a model."""
