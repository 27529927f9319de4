"""Optimizes through barriers, and then cuts the thread loop at those that remain."""
