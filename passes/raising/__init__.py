"""Brings out the structure that the frontend leaves implicit."""
