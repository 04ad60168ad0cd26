"""Example texts that stand for all that a glob matches.

A wildcard is filled with nothing, with one character, and with a long odd string that only
another wildcard can match. Patterns that match all of these match every filling. An exception,
such as a negation, can still cut a hole that those examples miss, so each hole is searched too.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice, product

from agent_enforce.errors import TooCostlyError
from agent_enforce.patterns.globs import CharClass, Glob, Token, Wildcard

_ODD = ".zq-7.Wv_9"
_FILLINGS = {
    Wildcard.NAME: ("x", "", _ODD),
    Wildcard.ANYTHING: ("x", "", _ODD, f"{_ODD}/sub/zq/x"),
    Wildcard.FOLDERS: ("", "sub/", f"{_ODD}/sub/zq/"),
}
_MOST_COMBINATIONS = 128
_MOST_OVERLAPS = 12
_MOST_HOLES = 200  # each is tried against every rule
_LONGEST_OVERLAP = 300  # tokens; keeps the search within Python's recursion limit

Tokens = tuple[Token, ...]


def witnesses(glob: Glob, holes: Iterable[Glob] = ()) -> Iterable[str]:
    """Texts that `glob` matches, plainest first, with some inside each of `holes`."""
    holes = list(dict.fromkeys(holes))
    if len(holes) > _MOST_HOLES:
        raise TooCostlyError(f"its rules hold more than {_MOST_HOLES} exceptions")
    return chain(_fill(glob.tokens), chain.from_iterable(_inside(glob, hole) for hole in holes))


@lru_cache(maxsize=1024)
def few_witnesses(glob: Glob) -> tuple[str, ...]:
    """Each filling of one wildcard at a time: enough to state a limit by, not a verdict."""
    choices = [_choices(token) for token in glob.tokens]
    plainest = ["".join(options[:1]) for options in choices]
    varied = (
        "".join([*plainest[:at], option, *plainest[at + 1 :]])
        for at, options in enumerate(choices)
        for option in options[1:]
    )
    return ("".join(plainest), *varied) if all(choices) else ()


@lru_cache(maxsize=1024)
def _inside(glob: Glob, hole: Glob) -> tuple[str, ...]:
    # A hole without wildcards is its own example, unless case decides whether `glob` has it.
    literal = hole.fold_case <= glob.fold_case and all(type(t) is str for t in hole.tokens)
    inside = chain(_fill(hole.tokens), *map(_fill, () if literal else overlap(glob, hole)))
    return tuple(filter(glob.matches, inside))


@lru_cache(maxsize=1024)
def _fill(tokens: Tokens) -> tuple[str, ...]:
    choices = [_choices(token) for token in tokens]
    if not all(choices):
        return ()
    # The combinations may be cut short, so first let every choice appear at least once.
    each_once = (
        [options[turn % len(options)] for options in choices]
        for turn in range(max(map(len, choices), default=1))
    )
    combinations = islice(product(*choices), _MOST_COMBINATIONS)
    return tuple(dict.fromkeys(map("".join, chain(each_once, combinations))))


def _choices(token: Token) -> tuple[str, ...]:
    if isinstance(token, Wildcard):
        return _FILLINGS[token]
    if isinstance(token, str):
        return (token,)
    if token.negated:
        return tuple(islice(filter(token.accepts, "x7_Q.-~"), 3))
    members = (chr(code) for low, high in token.ranges for code in range(ord(low), ord(high) + 1))
    return tuple(islice(members, 64))


@lru_cache(maxsize=1024)
def overlap(left: Glob, right: Glob) -> tuple[Tokens, ...]:
    """Globs that match only texts which both `left` and `right` match."""
    if _end_differently(left, right):
        return ()
    shared = 0
    for ours, theirs in zip(left.tokens, right.tokens, strict=False):
        if ours != theirs or not isinstance(ours, str):
            break
        shared += 1

    @cache
    def rest(a: Tokens, b: Tokens) -> tuple[Tokens, ...]:
        return tuple(islice(dict.fromkeys(step(a, b)), _MOST_OVERLAPS)) if a or b else ((),)

    def step(a: Tokens, b: Tokens) -> Iterator[Tokens]:
        a_runs, b_runs = (bool(side) and isinstance(side[0], Wildcard) for side in (a, b))
        if a_runs and b_runs:
            run = Wildcard.NAME if Wildcard.NAME in (a[0], b[0]) else Wildcard.ANYTHING
            yield from ((run, *tail) for tail in rest(a[1:], b) + rest(a, b[1:]))
            return
        if a_runs or b_runs:
            yield from rest(a[a_runs:], b[b_runs:])
        if a and b:
            for char in common(a[0], b[0]):
                yield from ((char, *tail) for tail in rest(a[not a_runs :], b[not b_runs :]))

    def common(a: Token, b: Token) -> list[str]:
        offered = chain(*(_choices(each) for each in (a, b) if not isinstance(each, Wildcard)))
        return [char for char in offered if _takes(left, a, char) and _takes(right, b, char)][:1]

    a_tail, b_tail = left.tokens[shared:], right.tokens[shared:]
    if len(a_tail) + len(b_tail) > _LONGEST_OVERLAP:
        return ()
    pairs = product(_without_folders(a_tail), _without_folders(b_tail))
    return tuple((*left.tokens[:shared], *tail) for a, b in pairs for tail in rest(a, b))


def _end_differently(left: Glob, right: Glob) -> bool:
    """Most pairs do, and it spares them the search."""
    for ours, theirs in zip(reversed(left.tokens), reversed(right.tokens), strict=False):
        if not (isinstance(ours, str) and isinstance(theirs, str)):
            break
        if not (left.accepts(ours, theirs) or right.accepts(theirs, ours)):
            return True
    return False


def _takes(glob: Glob, token: Token, char: str) -> bool:
    if isinstance(token, str | CharClass):
        return glob.accepts(token, char)
    return token is not Wildcard.NAME or char != "/"


def _without_folders(tokens: Tokens) -> list[Tokens]:
    """`**/` is either nothing, or anything and a slash."""
    choices: list[list[Tokens]] = [
        [(), (Wildcard.ANYTHING, "/")] if token is Wildcard.FOLDERS else [(token,)]
        for token in tokens
    ]
    return [tuple(chain(*parts)) for parts in islice(product(*choices), 8)]
