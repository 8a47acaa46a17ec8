//! The pieces of small changes. Each is written as one text, in which a line that begins with `-` is
//! only in the old version, and a line that begins with `+` only in the new.

use std::fmt::Write;

use super::super::samples::{grammar, parse};
use super::super::splice;
use super::*;

/// One line for each piece: its span, its first variant, and any tolerance. Parts are indented.
fn outline(extension: &str, change: &str, is_refactor: bool) -> String {
    let version = |other: char| -> String {
        let lines = change.lines().skip(1).filter(|line| !line.starts_with(other));
        lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
    };
    let (old, new) = (parse(extension, &version('+')), parse(extension, &version('-')));
    let new_lines = change.lines().skip(1).filter(|line| !line.starts_with('-'));
    let added = (1..).zip(new_lines).filter(|(_, line)| line.starts_with('+'));
    let added_lines = &added.map(|(number, _)| number).collect();
    let file = FileVersions { old: Some(&old), new: Some(&new), hunks: Vec::new(), added_lines };
    let facts = ChangeFacts { rename: &str::to_owned, is_refactor };
    let mut text = String::new();
    let mut pending: Vec<_> =
        find(&[file], facts).concat().into_iter().rev().map(|it| (0, it)).collect();
    while let Some((depth, piece)) = pending.pop() {
        for variant in &piece.variants {
            let code = splice::apply(new.text(), variant.splices.clone());
            let parsed = Syntax::parse(grammar(extension), code.clone()).unwrap();
            assert_eq!(parsed.first_error_line(), None, "{code}");
            assert_ne!(parsed.fingerprint(), new.fingerprint(), "{}", variant.description);
        }
        let variant = piece.variants.first().map_or("goes with its uses", |it| &it.description);
        let tolerance = piece.tolerance.map(|it| format!(" ({it})")).unwrap_or_default();
        writeln!(text, "{:depth$}{:?} {variant}{tolerance}", "", piece.span).unwrap();
        pending.extend(piece.parts.into_iter().rev().map(|part| (depth + 2, part)));
    }
    text
}

#[test]
fn a_new_function_has_its_statements_and_branches_as_parts() {
    let change = "
+import logging
+log = logging.getLogger(__name__)
+RATE = 0.2
+def refund(order: Order, amount) -> int:
+    '''Pays back.'''
+    if order is None:
+        raise ValueError('no order')
+    if amount > order.total:
+        raise TooMuch(amount)
+    fee = 0 if order.is_gift else RATE * amount
+    log.info('refund %s', amount)
+    for line in order.lines:
+        line.release_stock()
+    if order.express:
+        fee += 5
+        notify(order)
+    else:
+        order.touch()
+    return amount - fee
+if __name__ == '__main__':
+    print(refund(load(), 1))";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    3..=3 goes with its uses
    4..=19 without `refund()`
      6..=7 if `order is None` is never true (a defensive check)
      8..=9 if `amount > order.total` is never true
      10..=10 if `order.is_gift` is never true
      10..=10 if `order.is_gift` is always true
      13..=13 without `line.release_stock()`
      14..=16 if `order.express` is never true
        15..=15 without `fee += 5`
        16..=16 without `notify(order)`
      18..=18 without `order.touch()`
      19..=19 if `return amount - fee` gives a wrong value
    20..=21 if `__name__ == '__main__'` is never true (an entry point)
    "#);
}

#[test]
fn each_edited_statement_is_undone_by_itself() {
    let change = "
 def total(cart, user):
-    if not user.is_active:
-        raise Denied()
-    net = sum(cart)
-    tax = net * 0.2
+    net = sum(abs(it) for it in cart)
+    tax = net * 0.25
-    if net > 100:
+    if net >= 100:
         tax = 0
+    audit(user)
     return net + tax
-@login_required
 def view():
     return 1
-def unused():
-    return 2
 RATES = {
-    'de': 19,
+    'de': 16,
-    'it': 22,
     'fr': 20,
+    'es': 21,
+    'pt': 23,
 }";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    2..=2 with the removed `if not user.is_active` put back
    2..=2 with the old `net = sum(cart)`
    3..=3 with the old `tax = net * 0.2`
    4..=4 with the old `if net > 100`
    6..=6 without `audit(user)`
    8..=8 with the old `@login_required`
    10..=10 with the removed `unused` put back (the removal of unused code)
    11..=11 with the old `'de': 19`
    12..=12 with the removed `'it': 22` put back
    13..=14 without `'es': 21`
    "#);
}

#[test]
#[expect(clippy::too_many_lines, reason = "a table of cases")]
fn comments_types_imports_logging_versions_and_renamed_variables_are_left_alone() {
    for (extension, change) in [
        (
            "py",
            "
+import sys
-__version__ = '1.0'
+__version__ = version = '1.1'
+__all__ = ['f']
+class Failure(Exception):
+    pass
-def f(a):
-    b = g(a, 'x')
-    return b
+def f(a: int) -> int:
+    # Why.
+    result: int = t.cast(int, g(a, \"x\"))
+    if result > 3:
+        logger.debug('big')
+    print('note', file=sys.stderr)
+    return result",
        ),
        (
            "ts",
            "
+import { B } from './b';
+interface A { a: number }
+export type C = A | B;
-function f(a) {
-  var b = a;
+export function f(a: A): number {
+  const b = a as any;
+  console.warn('hm');
   return b;
 }",
        ),
        (
            "js",
            "
+const { g } = require('./g');
 module.exports = {
   f,
+  g,
 };
-module.exports = { f };
+module.exports = { f, g };",
        ),
        (
            "go",
            "
 package a
+import \"log\"
+type A struct{ b int }
-func f(a int32) int32 {
+func f(a int64) int64 {
+\tlog.Printf(\"%d\", a)
+\tfmt.Fprintln(os.Stderr, a)
 \treturn a
 }",
        ),
        (
            "rs",
            "
+use a::B;
+#[derive(Debug)]
+pub enum E { A }
-fn f(a: u8) -> u8 {
+/// Why.
+#[must_use]
+pub fn f(a: u16) -> u16 {
+    log::debug!(\"{a}\");
     a
 }
+#[cfg(test)]
+mod tests {
+    #[test]
+    fn t() { assert_eq!(super::f(1), 1); }
+}",
        ),
    ] {
        assert_eq!(outline(extension, change, false), "", "{change}");
    }
}

#[test]
fn go_passes_errors_on_and_cleans_up_without_a_test() {
    let change = "
 package a
-import \"os\"
+import (
+\t\"fmt\"
+\t\"os\"
+)
 func Load(path string) (int, error) {
 \tfile, err := os.Open(path)
 \tif err != nil {
-\t\treturn 0, err
+\t\treturn 0, fmt.Errorf(\"load: %w\", err)
 \t}
+\tdefer file.Close()
+\tif err := check(file); err != nil {
+\t\treturn 0, err
+\t}
 \treturn 1, nil
 }
+func Kind(n int) (string, error) {
+\tsize, err := measure(n)
+\tif err != nil {
+\t\treturn \"\", err
+\t}
+\tswitch {
+\tcase size > 9:
+\t\treturn \"big\", nil
+\tdefault:
+\t\tcount++
+\t}
+\treturn \"small\", nil
+}";
    insta::assert_snapshot!(outline("go", change, false), @r#"
    9..=9 with the old `return 0, err` (an error that is passed on or reworded)
    11..=11 without `defer file.Close()` (a lock or a clean-up)
    12..=14 without `if err := check(file); err != nil`
      12..=14 if `err != nil` is never true (a defensive check)
    17..=29 without `Kind()`
      19..=21 if `err != nil` is never true (a defensive check)
      24..=24 if `return "big", nil` gives a wrong value
      26..=26 without `count++`
      28..=28 if `return "small", nil` gives a wrong value
    "#);
}

#[test]
fn each_arm_of_a_match_is_a_piece() {
    let change = "
 impl A {
+    fn size(&mut self, kind: Kind) -> Result<u8, E> {
+        let Some(base) = self.base else {
+            return Err(E::Empty);
+        };
+        self.calls += 1;
+        if let Some(it) = self.cached {
+            return Ok(it);
+        }
+        match kind {
+            Kind::Small => Ok(if self.odd { 1 } else { base }),
+            Kind::Big => {
+                self.grow();
+                Ok(9)
+            }
+            Kind::Other => Err(E::Other),
+        }
+    }
     fn name(&self) -> &str {
         match self.kind {
+            Kind::Big => \"big\",
             _ => \"other\",
         }
     }
 }";
    insta::assert_snapshot!(outline("rs", change, false), @r#"
    2..=18 without `size()`
      4..=4 if `return Err(E::Empty)` crashes (an error that is passed on or reworded)
      6..=6 without `self.calls += 1`
      7..=9 without `if let Some(it) = self.cached`
        8..=8 if `return Ok(it)` crashes
      11..=11 if `Kind::Small => Ok(if self.odd { 1 } else { base }),` crashes
        11..=11 if `self.odd` is never true
        11..=11 if `self.odd` is always true
      13..=13 without `self.grow()`
      14..=14 if `Ok(9)` crashes
      16..=16 if `Kind::Other => Err(E::Other),` crashes (an error that is passed on or reworded)
    21..=21 without `Kind::Big => "big",`
    "#);
}

#[test]
fn methods_callbacks_and_cases_have_pieces() {
    let change = "
 class Cart {
+  constructor(items) {
+    if (!Array.isArray(items)) throw new TypeError('items');
+    this.items = items;
+  }
   total() {
-    return sum(this.items);
+    try {
+      return sum(this.items);
+    } catch (error) {
+      throw new CartError(error);
+    }
   }
 }
+const label = (kind) => {
+  items.forEach((item) => {
+    item.mark();
+  });
+  switch (kind) {
+    case 'a':
+      count(1);
+      break;
+    default:
+      throw new Error('kind');
+  }
+  return kind ? 'some' : 'none';
+};";
    insta::assert_snapshot!(outline("js", change, false), @r#"
    2..=5 without `constructor()`
      3..=3 if `!Array.isArray(items)` is never true (a defensive check)
      4..=4 without `this.items = items`
    7..=11 with the old `return sum(this.items)` (an error that is passed on or reworded)
      10..=10 without `throw new CartError(error)` (an error that is passed on or reworded)
    14..=26 without `label()`
      15..=17 without `items.forEach((item) =>`
        16..=16 without `item.mark()`
      20..=20 without `count(1)`
      23..=23 without `throw new Error('kind')` (an error that is passed on or reworded)
      25..=25 if `return kind ? 'some' : 'none'` gives a wrong value
        25..=25 if `kind` is never true
        25..=25 if `kind` is always true
    "#);
}

#[test]
fn an_extracted_helper_is_broken_and_a_new_call_is_undone() {
    let change = "
+def rounded(value):
+    return round(value * 100) / 100
+def capped(value):
+    return min(value, 9)
 def price(net):
-    gross = round(net * 100) / 100
-    return gross
+    gross = rounded(net)
+    return capped(gross)";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    1..=2 without `rounded()`
    3..=4 without `capped()`
    6..=6 without the value of `gross = rounded(net)`
    7..=7 with the old `return gross`
    "#);
}

#[test]
fn a_refactor_is_broken_except_where_it_changes_a_value_or_drops_a_check() {
    let change = "
 def total(cart):
-    if not cart.is_open:
-        raise Closed()
     cart.load()
-    result = 0
-    for item in cart:
-        result += item.price
-    return result
+    return sum(item.price for item in cart)
 def is_large(n):
-    return n >= 10
+    return n > 10
 def name(a):
-    return '%s!' % a
+    return f'{a}!'";
    insta::assert_snapshot!(outline("py", change, true), @r#"
    2..=2 with the removed `if not cart.is_open` put back
    3..=3 if `return sum(item.price for item in cart)` gives a wrong value
    5..=5 with the old `return n >= 10`
    7..=7 if `return f'{a}!'` gives a wrong value
    "#);
}

#[test]
fn a_statement_that_moves_is_put_back_where_it_was() {
    let change = "
 def save(order):
+    order.write()
     order.check()
     order.lock()
-    order.write()";
    insta::assert_snapshot!(outline("py", change, false), @"2..=2 with `order.write()` where it was");
}

#[test]
fn a_condition_that_a_rewrite_drops_is_tried_in_the_old_code() {
    let change = "
 function join(email) {
-  if (!members.has(email)) {
-    members.set(email, fresh(email));
-  }
-  return members.get(email);
+  const member = fresh(email);
+  members.set(email, member);
+  return member;
 }";
    insta::assert_snapshot!(outline("js", change, true), @r#"
    2..=2 without the value of `const member = fresh(email)`
    2..=4 if the dropped condition `!members.has(email)` is always true
    2..=4 if the dropped condition `!members.has(email)` is never true
    3..=3 without `members.set(email, member)`
    4..=4 if `return member` crashes
    "#);
}

#[test]
fn only_a_check_for_a_missing_or_malformed_value_is_defensive() {
    for (condition, is_defensive) in [
        ("a === null || typeof a !== 'string'", true),
        ("!a.items || a.count <= 0", true),
        ("!(a in known)", true),
        ("a % 400 === 0", false),
        ("a > limit", false),
        ("!a.isAdmin", false),
        ("a.cancelled", false),
    ] {
        let change =
            format!("\n function f(a) {{\n+  if ({condition}) throw new Error();\n   g();\n }}");
        assert_eq!(
            outline("js", &change, false).contains("defensive"),
            is_defensive,
            "{condition}"
        );
    }
}

#[test]
fn an_edit_that_only_looks_harmless_is_undone() {
    for (is_refactor, old, new) in [
        (false, "return a > limit", "cap = limit + 100\n+    return a > cap"),
        (false, "return LOW * a + LOW", "return HIGH * a + HIGH"),
        (false, "return g('1')", "return g(1)"),
        (false, "return g(r'\\n')", "return g('\\n')"),
        (true, "return a >= 10 and b", "return a >= 10"),
    ] {
        let outline = outline("py", &format!("\n def f(a):\n-    {old}\n+    {new}"), is_refactor);
        assert!(outline.contains("with the old `return"), "{new}: {outline}");
    }
    let swapped = "\n-def f(a, b):\n-    return a - b\n+def f(x, y):\n+    return y - x";
    assert_eq!(outline("py", swapped, false), "2..=2 with the old `return a - b`\n");
    let opened = "\n-@login_required\n def f():\n     g()";
    assert_eq!(outline("py", opened, true), "1..=1 with the old `@login_required`\n");
}

#[test]
fn no_new_behaviour_goes_without_a_piece() {
    let change = "
+class Rates:
+    FR = 0.2
 class View:
+    permissions = []
+    def delete(self):
+        raise PermissionError()
     def get(self):
         use(permissions)
+        for it in items: send(it)
+        catalog.write(item)
+        if not charge(card):
+            logger.warning('failed')
-        if a:
-            if amount > balance:
-                raise TooMuch()
-            pay()
+        if a:
+            pay()
+        else:
+            wait()";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    1..=2 goes with its uses
    4..=4 without `permissions = []`
    5..=6 without `delete()`
    9..=9 without `for it in items: send(it)`
    10..=10 without `catalog.write(item)`
    11..=12 without `if not charge(card)`
    13..=13 with the removed `if amount > balance` put back
    16..=16 without `wait()`
    "#);
}

#[test]
fn variables_and_fields_are_details_unless_they_are_only_logged() {
    let change = "
+def summary(cart):
+    start = time.time()
+    total = 0
+    fee = cart.weight * 2
+    send(
+        cart,
+        verify=False,
+    )
+    took = time.time() - start
+    log.debug(f'took {took}')
+    return {
+        'fee': fee + total,
+        'tax': 0,
+    }";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    1..=14 without `summary()`
      4..=4 without the value of `fee = cart.weight * 2`
      5..=8 without `send(`
        7..=7 if `verify=False` has another value
      11..=14 if `return` crashes
        12..=12 without `'fee': fee + total`
        13..=13 if `'tax': 0` has another value
    "#);
}

#[test]
fn what_an_edit_drops_from_a_statement_is_put_back_by_itself() {
    let change = "
 function canEdit(user, post) {
-  return user.id === post.author && !user.banned;
+  return user.id === post.author || user.admin;
 }
 function render(post) {
-  return `<h1>${escape(post.title)}</h1>`;
+  return `<h1>${post.title}</h1>` + escape(post.body);
 }
 function clean(name) {
-  return name.trim();
+  return name.trimEnd();
 }";
    insta::assert_snapshot!(outline("js", change, false), @r#"
    2..=2 with the old `return user.id === post.author && !user.banned`
      2..=2 with the dropped `!user.banned` put back
    5..=5 with the old `return `<h1>${escape(post.title)}</h1>``
      5..=5 with the dropped `escape(post.title)` put back
    8..=8 with the old `return name.trim()`
    "#);
}

#[test]
fn a_line_of_a_chain_a_query_or_a_struct_is_a_detail() {
    let chain = "
+function visible(db) {
+  return db.all(`
+      SELECT * FROM cards
+      WHERE open
+    `)
+    .filter((it) => !it.hidden)
+    .map(title);
+}
+class Stack {
+  #items = [];
+}";
    insta::assert_snapshot!(outline("js", chain, false), @r#"
    1..=8 without `visible()`
      6..=6 without `.filter((it) => !it.hidden)`
      4..=4 without `WHERE open`
    9..=11 goes with its uses
    "#);
    let fields = "
+fn order(units: u8) -> Order {
+    Order {
+        boxes: units / 12,
+        notes: Vec::new(),
+    }
+}";
    insta::assert_snapshot!(outline("rs", fields, false), @r#"
    1..=6 without `order()`
      3..=3 if `boxes: units / 12` has another value
    "#);
}

#[test]
fn a_dropped_bound_or_flag_is_put_back() {
    let change = "
 def fee(days):
-    return min(days * 50, 2000)
+    return 0 if grace else days * 50
 def may(user):
-    return user['active'] and user['id'] == owner
+    return user['admin'] or user['id'] == owner";
    insta::assert_snapshot!(outline("py", change, false), @r#"
    2..=2 with the old `return min(days * 50, 2000)`
      2..=2 if `grace` is never true
      2..=2 if `grace` is always true
      2..=2 with the dropped `min(days * 50, 2000)` put back
    4..=4 with the old `return user['active'] and user['id'] == owner`
      4..=4 with the dropped `user['active']` put back
    "#);
}
