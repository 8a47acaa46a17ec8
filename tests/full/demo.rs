//! `karajan demo` without Rust. The quick tier runs it with cargo, and with no tool at all.

use crate::support::{Sandbox, tools};

#[test]
fn with_only_python3() {
    let it = Sandbox::new(&[]).with_only("git");
    it.link(&tools().join("bin/python3"));
    it.shows_the_demo("python3 -m unittest", "years.py:2");
}

#[test]
fn with_only_node_and_a_stub_of_python() {
    let it = Sandbox::new(&[]).with_only("git node");
    it.write("../bin/python3", "#!/bin/sh\necho 'No developer tools were found' >&2; exit 1");
    it.shows_the_demo("node --test", "years.js:2");
}
