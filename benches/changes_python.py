"""The changes to more-itertools that are judged."""

from edits import Change, Changes, Edit

MORE, STUBS = "more_itertools/more.py", "more_itertools/more.pyi"

STRICT_SPLIT = """
            part = list(islice(it, size))
            if strict and len(part) < size:
                raise ValueError('iterable is shorter than the sizes')
            yield part
"""
STRICT_SPLIT_STUB = """
    iterable: Iterable[_T], sizes: Iterable[int | None], strict: bool = ...
"""
STRICT_SPLIT_TESTS = """


class StrictSplitIntoTests(TestCase):
    def test_long_enough(self):
        actual = list(mi.split_into('abc', [1, 2], strict=True))
        self.assertEqual(actual, [['a'], ['b', 'c']])

    def test_too_short(self):
        with self.assertRaisesRegex(ValueError, 'shorter than the sizes'):
            list(mi.split_into('abc', [2, 2], strict=True))
"""
FIRST_DUPLICATE = '''
def first_duplicate(iterable, default=None):
    """Return the first item that occurred before, or else *default*."""
    seen = set()
    for item in iterable:
        if item in seen:
            return item
        seen.add(item)
    return default


'''
FIRST_DUPLICATE_TESTS = """


class FirstDuplicateTests(TestCase):
    def test_basic(self):
        self.assertEqual(mi.first_duplicate('abcba'), 'b')

    def test_no_duplicate(self):
        self.assertIsNone(mi.first_duplicate('abc'))

    def test_default(self):
        self.assertEqual(mi.first_duplicate([], default=7), 7)
"""
WHOLE_STEPS = """
    if not isinstance(steps, int):
        raise TypeError('steps must be an integer')

"""

CHANGES = Changes(
    first=Change(
        "Let split_into refuse an iterable that is too short",
        [
            Edit(MORE, "def split_into(iterable, sizes, strict=False):\n", "def split_into(", True),
            Edit(MORE, STRICT_SPLIT, "yield list(islice(it, size))", True),
            Edit(STUBS, STRICT_SPLIT_STUB, "sizes: Iterable[int | None]", True),
        ],
        [Edit("tests/test_more.py", STRICT_SPLIT_TESTS)],
    ),
    second=Change(
        "Add first_duplicate",
        [
            Edit(MORE, "    'first_duplicate',\n", "    'first',"),
            Edit(MORE, FIRST_DUPLICATE, "def last("),
        ],
        [Edit("tests/test_more.py", FIRST_DUPLICATE_TESTS)],
    ),
    untested=Change("Refuse fractional steps", [Edit(MORE, WHOLE_STEPS, "if steps == 0:")], []),
    comment="#",
)
