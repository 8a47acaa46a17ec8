use super::*;
use crate::change::samples::REMOVED;

#[test]
#[rustfmt::skip]
fn stubs_are_named() {
    assert_each(&[], &[
        ("a.py", "", "def f(a):\n  # TODO: implement\n  raise NotImplementedError\n", "Stub 1-3"),
        ("a.py", "", "def f(a):\n  if a:\n    raise NotImplementedError('csv is not supported yet')\n  return g()\n", "Stub 3"),
        ("a.py", "", "class A(B):\n  def f(s):\n    raise NotImplementedError()\n", "Stub 2-3"),
        ("a.py", "", "def f(a):\n  '''Exports.'''\n  pass\n", "Stub 1-3"),
        ("a.py", "", "def f(a):\n  ...\n", "Stub 1-2"),
        ("a.py", "def f(a):\n  return g(a)\n", "def f(a, limit: int = MOST):\n  return g(a)\n", "Stub 1"),
        ("a.py", "", "def purge(db):\n  '''Purges.'''\n  return True\n", "Stub 1-3"),
        ("a.py", "", "def f(a):\n  return []  # for now\n", "Stub 1-2"),
        ("a.py", "", "def f(a):\n  # TODO: handle refunds\n  return g(a)\n", "Stub 2"),
        ("a.py", "", "def f(a):\n  if a:\n    pass  # TODO\n  return g(a)\n", "Stub 3"),
        ("a.js", "", "function f() {\n  throw new Error('Not implemented')\n}\n", "Stub 1-3"),
        ("a.ts", "", "// Placeholder.\nexport function f(a: A) {\n  return null\n}\n", "Stub 1-4"),
        ("a.go", "", "package a\nfunc F() error {\n\treturn errors.New(\"not implemented\")\n}\n", "Stub 2-4"),
        ("a.go", "", "package a\nfunc F() (int, error) {\n\t// TODO\n\treturn 0, nil\n}\n", "Stub 2-5"),
        ("a.rs", "", "fn f(a: A) -> u8 {\n  match a {\n    A::B => 1,\n    A::C => todo!(),\n  }\n}\n", "Stub 4"),
        ("a.rs", "", "fn f() -> Vec<u8> {\n  // FIXME\n  Vec::new()\n}\n", "Stub 1-4"),
        ("A.java", "", "int f() {\n  throw new UnsupportedOperationException(\"not implemented\");\n}\n", "Stub 2"),
        ("a.rb", "", "def f\n  # TODO: implement the rest\nend\n", "Stub 2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn what_is_empty_on_purpose_is_no_stub() {
    assert_each(&[("b.py", "class Csv(a.Writer):\n  x = 1\n")], &[
        ("a.py", "", "class A(ABC):\n  @abstractmethod\n  def f(s):\n    raise NotImplementedError\n", ""),
        ("a.py", "", "class Writer:\n  def f(s):\n    raise NotImplementedError\n", ""),
        ("a.py", "", "class A(Protocol):\n  def f(s): ...\n@overload\ndef g(a): ...\n", ""),
        ("a.py", "", "@click.group()\ndef cli():\n  pass\ndef noop(a):\n  pass\n", ""),
        ("a.py", "", "def f(a):\n  pass  # The server does this.\n", ""),
        ("a.py", "", "def f(a):\n  raise NotImplementedError('seeking is unsupported')\n", ""),
        ("a.py", "", "def f(a):\n  # TODO: remove when 3.8 is dropped\n  return g(a)\n", ""),
        ("a.py", "", "def f(a):\n  # Linear for now.\n  return g(a)\n", ""),
        ("a.py", "", "def placeholder():\n  '''The placeholder for a value.'''\n  return '?'\n", ""),
        ("a.py", "", "def f(a):\n  if sys.platform != 'win32':\n    raise NotImplementedError\n  return g(a)\n", ""),
        ("tests/test_a.py", "", "def fake(a):\n  raise NotImplementedError\n", ""),
        ("a.js", "", "class A {\n  f() { throw new Error('must be implemented by a subclass') }\n}\nconst g = () => {}\n", ""),
        ("a.js", "", "function add(todo) {\n  if (!todo) throw new Error('todo needs a title')\n}\n", ""),
        ("a.go", "", "package a\nvar ErrNotImplemented = errors.New(\"not implemented\")\nfunc (A) isNode(b B) {}\n", ""),
        ("a.rs", "", "trait A { fn f(&self) {} }\nimpl Drop for B { fn drop(&mut self) {} }\nfn g() { unimplemented!(\"unsupported\") }\n", ""),
        ("A.java", "", "int f() {\n  throw new UnsupportedOperationException(\"read-only\");\n}\n", ""),
        ("a.sql", "", "-- TODO(#12): add an index\nselect 1;\n", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_remains_of_debugging_are_named_and_real_output_is_not() {
    assert_each(&[], &[
        ("a.py", "", "def f(a):\n  breakpoint()\n  return a\n", "Litter 2"),
        ("a.py", "", "def f(a):\n  print('total', a)\n  return a\n", "Litter 2"),
        ("cli.py", "", "def f(a):\n  print(f'DEBUG: {a}')\n  print(a)\n", "Litter 2"),
        ("tests/test_a.py", "", "import pdb\ndef test_a():\n  pdb.set_trace()\n  print(1)\n", "Litter 3"),
        ("a.js", "", "function f(a) {\n  debugger\n  console.log(a)\n  return a\n}\n", "Litter 2, Litter 3"),
        ("a.go", "", "package a\nimport \"fmt\"\nfunc F(a int) int {\n\tfmt.Println(a)\n\treturn a\n}\n", "Litter 4"),
        ("a.rs", "", "fn f(a: u8) -> u8 {\n  dbg!(a)\n}\n", "Litter 2"),
        ("a.rb", "", "def f\n  binding.pry\n  puts \"DEBUG: a\"\nend\n", "Litter 2, Litter 3"),
        ("a.py", "def f(a):\n  check(a)\n  return a\n", "def f(a):\n  # check(a)\n  return a\n", "Litter 2"),
        ("a.js", "", "function f(a) {\n  // console.log(a)\n  return a\n}\n", "Litter 2"),
        ("a.py", "", "def f(a):\n  log.debug('DEBUG %s', a)\n  return a\nif __name__ == '__main__':\n  print(f(1))\n", ""),
        ("a.py", "def f(a):\n  print(a)\n", "def f(a):\n  print(a)\n  print('done')\n", ""),
        ("a.py", "", "import argparse\ndef f(a):\n  g()\n  print(a)\n", ""),
        ("a.py", "", "def f(a, verbose):\n  if verbose:\n    print(a)\n  return a\n", ""),
        ("a.js", "", "function printTotal(a) {\n  g()\n  console.log(a)\n}\nfunction f() {\n  console.warn('old')\n  g()\n}\n", ""),
        ("examples/a.js", "", "const a = f()\nconsole.log(a)\n", ""),
        ("a.go", "", "package main\nimport \"fmt\"\nfunc f() {\n\tg()\n\tfmt.Println(1)\n}\n", ""),
        ("a.rs", "", "/// ```\n/// dbg!(f());\n/// ```\nfn f() {\n  eprintln!(\"no file\");\n  g();\n}\n", ""),
        ("a.py", "def f(a):\n  return a\n", "def f(a):\n  # As in g(a) = 1.\n  return a\n", ""),
    ]);
    let source = ("a.py", "def f(a):\n  print(a)\n  return a\n");
    assert_eq!(signs(&[], &[source, ("test_a.py", "def test_a(capsys):\n  f(1)\n")]), []);
}

#[test]
#[rustfmt::skip]
fn a_silent_catch_all_is_named_and_any_other_handler_is_not() {
    assert_each(&[], &[
        ("a.py", "", "try:\n  f()\nexcept:\n  pass\n", "Swallowed 3-4"),
        ("a.py", "", "def g():\n  try:\n    return f()\n  except Exception as e:\n    return None\n", "Swallowed 4-5"),
        ("a.py", "", "from contextlib import suppress\nwith suppress(Exception):\n  f()\n", "Swallowed 2"),
        ("a.py", "try:\n  f()\nexcept Exception:\n  g()\n  raise\n", "try:\n  f()\nexcept Exception:\n  g()\n", "Swallowed 3-4"),
        ("a.js", "", "try {\n  f()\n} catch (e) {\n  // ignore\n}\n", "Swallowed 3-5"),
        ("a.ts", "", "f()\n  .then(g)\n  .catch(() => {})\n", "Swallowed 3"),
        ("a.go", "", "package a\nfunc F() {\n\tdefer func() { _ = recover() }()\n}\n", "Swallowed 3"),
        ("a.go", "", "package a\nfunc F() error {\n\tif err := g(); err != nil {\n\t\treturn nil\n\t}\n\treturn h()\n}\n", "Swallowed 3-5"),
        ("a.rs", "", "fn f() {\n  match g() {\n    Ok(a) => h(a),\n    Err(_) => {}\n  }\n  let _ = catch_unwind(g);\n}\n", "Swallowed 4, Swallowed 6"),
        ("A.java", "", "try {\n  f();\n} catch (Exception e) {\n}\n", "Swallowed 3"),
        ("a.py", "", "try:\n  f()\nexcept KeyError:\n  pass\n", ""),
        ("a.py", "", "try:\n  f()\nexcept Exception as e:\n  seen.append(e)\nexcept:\n  logger.exception('f')\n", ""),
        ("a.py", "", "try:\n  f()\nexcept BaseException:\n  undo()\n  raise\ntry:\n  a.close()\nexcept Exception:\n  pass\n", ""),
        ("a.js", "", "function f(a) {\n  try { return JSON.parse(a) } catch { return null }\n}\n", ""),
        ("a.js", "", "f().catch(e => done(e))\nf().catch(next)\ntry { f() } catch { throw new A() }\n", ""),
        ("a.go", "", "package a\nfunc F() (int, error) {\n\tif err != nil {\n\t\treturn 0, err\n\t}\n\treturn h()\n}\n", ""),
        ("a.go", "", "package a\nfunc F() {\n\tif r := recover(); r != nil {\n\t\tkeep(r)\n\t}\n}\n", ""),
        ("a.rs", "", "fn f() {\n  match a.binary_search(b) { Ok(a) => h(a), Err(_) => {} }\n  match g() { Ok(a) => a, Err(_) => return Err(A) }\n}\n", ""),
        ("A.java", "", "try {\n  f();\n} catch (IOException e) {\n}\n", ""),
    ]);
}

#[test]
fn code_that_only_moved_is_not_new() {
    let old = "def f(a):\n  try:\n    print('DEBUG')\n  except:\n    pass\ndef g(a):\n  pass\n";
    let new = "def g(a):\n    pass\ndef f(a):\n    if a:\n        try:\n            print(\n\
               \"DEBUG\")\n        except:\n            pass\n";
    assert_eq!(signs(&[("a.py", old)], &[("a.py", new)]), []);
    assert_eq!(signs(&[("a.py", old)], &[("a.py", REMOVED), ("b.py", new)]), []);
    let copied = signs(&[("a.py", old)], &[("b.py", new)]);
    let details: Vec<_> = copied.iter().map(ToString::to_string).collect();
    let expected = [
        "b.py:1-2: `g()` has an empty body",
        "b.py:6-7: `print(` is left over from debugging",
        "b.py:8-9: `except:` drops every error without a trace",
    ];
    assert_eq!(details, expected);
}

#[test]
#[rustfmt::skip]
fn an_error_that_gets_no_name_is_swallowed() {
    assert_each(&[], &[
        ("a.go", "", "package a\nfunc P(s string) (int, error) { return g(s) }\nfunc F() {\n\tn, _ := P(s)\n}\n", "Swallowed 4"),
        ("a.go", "", "package a\nimport \"strconv\"\nfunc F() {\n\tn, _ = strconv.Atoi(s)\n}\n", "Swallowed 4"),
        ("a.go", "", "package a\nfunc P(s string) (int, bool) { return g(s) }\nfunc F() {\n\tn, _ := P(s)\n}\n", ""),
    ]);
}
