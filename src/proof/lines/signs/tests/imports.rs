use super::*;
use crate::change::samples::REMOVED;

const PROJECT: Files = &[
    (
        "pyproject.toml",
        "[project]\ndescription = 'No requests'\ndependencies = ['PyYAML', 'pillow']\n",
    ),
    ("shop/__init__.py", ""),
    ("shop/old.py", "import numpy\ndef f():\n  return 1\ndef g():\n  return 2\n"),
    ("shop/user.py", "def h():\n  from shop.old import f\n  from . import old\n"),
    ("package.json", r#"{"name": "own", "peerDependencies": {"@a/b": "1"}}"#),
    ("tsconfig.json", r#"{"paths": {"@lib/*": ["web/*"]}}"#),
    ("web/old.js", "module.exports = { f, g }\n"),
    ("web/typed.ts", "export function f() { return 1 }\nexport const g = 2\n"),
    ("web/user.js", "function h() {\n  const { f } = require('./old')\n}\n"),
    ("web/other.ts", "import { f } from './typed.js'\n"),
];

#[test]
#[rustfmt::skip]
fn an_added_import_of_what_is_not_there_is_named() {
    assert_each(PROJECT, &[
        ("shop/a.py", "", "def f():\n  import requests\n", "Import 2"),
        ("shop/a.py", "", "from shop.helpers import a, b\n", "Import 1"),
        ("shop/a.py", "", "from .old import f, z\n", "Import 1"),
        ("shop/a.py", "", "from . import absent\n", "Import 1"),
        ("web/a.js", "", "const a = require('lodash/fp')\n", "Import 1"),
        ("web/a.ts", "", "import a from './absent'\nimport { z } from './typed'\n", "Import 1, Import 2"),
        ("shop/a.py", "", "from __future__ import annotations\nimport os.path, tomllib, yaml\nfrom PIL import Image\n", ""),
        ("shop/a.py", "", "try:\n  import ujson\nexcept ImportError:\n  ujson = None\nif TYPE_CHECKING:\n  import pandas\n", ""),
        ("shop/a.py", "", "import numpy\nfrom shop import old\nfrom ._version import version\n", ""),
        ("tests/test_a.py", "", "import pytest\ndef test_a():\n  with pytest.raises(ImportError):\n    import shop.gone\n", ""),
        ("tests/test_a.py", "", "def test_a():\n  sys.modules['java'] = Fake()\n  import java\n", ""),
        ("web/a.js", "", "import a from 'node:test'\nimport 'fs/promises'\nimport '@a/b/c'\nimport 'own'\nimport '../dist/a'\n", ""),
        ("web/a.ts", "", "import type { A } from 'types'\nimport b from '@lib/old'\nimport c from '@/old'\nimport { g } from './old'\n", ""),
    ]);
    let without_manifest = [("a.py", "import requests\n"), ("a.js", "require('lodash')\n")];
    assert_eq!(signs(&[("pyproject.toml", "[tool.ruff]\n")], &without_manifest), []);
}

#[test]
#[rustfmt::skip]
fn an_unchanged_import_of_what_the_change_removes_is_named() {
    for (edits, expected) in [
        (&[("shop/old.py", REMOVED)][..], &["shop/user.py:2: it imports `shop.old`", "shop/user.py:3: it imports `old` from `.`"][..]),
        (&[("shop/old.py", "def g():\n  return 2\n")], &["shop/user.py:2: it imports `f` from `shop.old`"]),
        (&[("web/old.js", REMOVED)], &["web/user.js:2: it imports `./old`"]),
        (&[("web/old.js", "exports.g = g\n")], &["web/user.js:2: it imports `f` from `./old`"]),
        (&[("web/typed.ts", "export const g = 2\n")], &["web/other.ts:1: it imports `f` from `./typed.js`"]),
        (&[("shop/old.py", "def f():\n  return 1\n")], &[]),
        (&[("shop/old.py", "from math import *\n")], &[]),
        (&[("shop/old.py", REMOVED), ("shop/old/__init__.py", "from math import floor as f\n")], &[]),
        (&[("shop/old.py", REMOVED), ("shop/user.py", "a = 1\n")], &[]),
        (&[("web/typed.ts", "export * from './old'\n")], &[]),
    ] {
        let found: Vec<_> = signs(PROJECT, edits).iter().map(ToString::to_string).collect();
        let expected: Vec<_> = expected.iter().map(|it| format!("{it}, which is no longer there")).collect();
        assert_eq!(found, expected);
    }
}
