"""Turns each thread loop into loops over vectors."""
