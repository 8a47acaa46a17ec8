"""The changes to fast-json-stringify that are judged."""

from edits import Change, Changes, Edit

SERIALIZER = "lib/serializer.js"

TIMESTAMP_TESTS = """

test('render a timestamp when format is date-time', (t) => {
  const stringify = build({ type: 'string', format: 'date-time' })
  t.assert.equal(stringify(1674263005800), '"2023-01-21T01:03:25.800Z"')
})

test('render a timestamp when format is date', (t) => {
  const stringify = build({ type: 'string', format: 'date' })
  t.assert.equal(stringify(1674263005800), '"2023-01-21"')
})

test('render a timestamp when format is time', (t) => {
  const stringify = build({ type: 'string', format: 'time' })
  t.assert.equal(stringify(1674263005800), '"01:03:25"')
})
"""
EXPAND = """
      case 'expand':
        this.parseInteger = (value) => {
          const magnitude = Math.ceil(Math.abs(value))
          return Math.sign(value) * magnitude
        }
        break
"""
EXPAND_TESTS = """

test('expand rounds a positive float up', (t) => {
  t.assert.equal(build({ type: 'integer' }, { rounding: 'expand' })(2.1), '3')
})

test('expand rounds a negative float down', (t) => {
  t.assert.equal(build({ type: 'integer' }, { rounding: 'expand' })(-2.1), '-3')
})
"""
NO_SYMBOLS = """
    if (typeof i === 'symbol') {
      throw new Error('A symbol cannot be converted to a number.')
    }
"""


def accepting_timestamps(method: str, kind: str) -> Edit:
    text = f"    if (typeof date === 'number') {{\n      return this.{method}(new Date(date))\n"
    return Edit(SERIALIZER, text + "    }\n", f"converted to a {kind}.")


CHANGES = Changes(
    first=Change(
        "Accept a timestamp for a date or a time",
        [
            accepting_timestamps("asDateTime", "date-time"),
            accepting_timestamps("asDate", "date"),
            accepting_timestamps("asTime", "time"),
        ],
        [Edit("test/date.test.js", TIMESTAMP_TESTS)],
    ),
    second=Change(
        "Add a rounding method that rounds away from zero",
        [Edit("index.js", "  'expand',\n", "  'floor',"), Edit(SERIALIZER, EXPAND, "case 'ceil'")],
        [Edit("test/integer.test.js", EXPAND_TESTS)],
    ),
    untested=Change("Refuse a symbol", [Edit(SERIALIZER, NO_SYMBOLS, "// fast cast")], []),
)
