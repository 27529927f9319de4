"""A seeded sample of `mutants.py`'s campaign. It also fails on any error in a kernel as it was."""

from random import Random

from check import mutants


def test_planted_bugs_are_found_at_their_lines():
    random = Random(16)
    outcomes = [*mutants.of_suite("reduce_tree", random, 2), *mutants.of_generator(range(34, 46), random, 2)]
    changing = [each for each in outcomes if each.verdict in mutants.CHANGING]
    assert {each.mutant.kind for each in changing} == {"barrier", "bounds", "atomic", "index"}
    assert [each for each in changing if each.verdict != mutants.FOUND] == []
