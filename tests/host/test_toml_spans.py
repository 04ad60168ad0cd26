"""What a report underlines in a TOML file."""

import pytest

from agent_enforce.api import Toml


@pytest.mark.parametrize(
    ("text", "key", "underlined"),
    [
        ('x = ["a]", "b"] # x\n', ("x",), '["a]", "b"]'),
        ("[f]\nm = true\n[m]\nuse_m = false\n", ("f", "m"), "true"),
        ("[f]\nm = true\n[m]\nuse_m = false\n", ("m",), "false"),
        ('# m = true\n"m" = false\n', ("m",), "false"),
    ],
)
def test_it_is_the_whole_value_of_that_key(text, key, underlined):
    assert text[slice(*Toml().span(text, key))] == underlined
