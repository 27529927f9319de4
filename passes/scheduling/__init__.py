"""Decides the order in which blocks, threads and iterations run."""
