"""A glob in a list is compiled only for a path that could match it, which must change no answer."""

from itertools import product

import pytest

from policy_engine import EvaluationError
from policy_engine.project.paths import glob_matcher, glob_matchers


def test_a_glob_in_a_list_matches_what_it_matches_alone():
    globs = ["".join(each) for each in product(["a", "b/", "./a", "*", "**/", "/**", "?"], repeat=3)]
    globs = [each for each in globs if each[0] != "/"]
    paths = ["".join(each) for length in (1, 2, 3) for each in product(["a", "b", "b/a", "a/b"], repeat=length)]
    listed, alone = (
        [[path for path in paths if matches(path)] for matches in matchers]
        for matchers in (glob_matchers(*globs), map(glob_matcher, globs))
    )
    assert listed == alone and sum(map(bool, alone)) > 100


def test_a_bad_glob_is_an_error_before_any_path_is_tried():
    with pytest.raises(EvaluationError, match="leaves the project root"):
        glob_matchers("**", "../x")
