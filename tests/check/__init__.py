"""Tests of `unwarp check`."""
