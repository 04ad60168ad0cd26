"""Pathspecs are matched without git, so git is the judge of that."""

import pytest

from agent_enforce.world.listing import Listing

NAMES = ["a", "a.b/c", "a-b", "b/a", "b/.x/y.json", ".x/y.json", "b/c/D.MD", "[id]/e.md", "b.md"]


@pytest.mark.parametrize(
    "pattern",
    ["a", "b", "b/", "*/.x/y.json", "*.x", "*.md", ":(icase)*.md", "?.md", "[^a]*", "[id]", "*"],
)
def test_matches_what_git_does(scene, pattern):
    scene.write(dict.fromkeys(NAMES, ""))
    scene.commit()
    assert Listing(NAMES).matching([pattern]) == scene.git("ls-files", "--", pattern).split()


def test_other_magic_is_refused_rather_than_matching_nothing():
    with pytest.raises(ValueError, match="magic"):
        Listing(NAMES).matching([":(glob)**/a"])
