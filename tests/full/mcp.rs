//! `karajan mcp` under the protocol's official Python SDK. The checks are in `mcp/client.py`.

use crate::support::calculator::*;
use crate::support::{HOLD, Outcome, Sandbox, tools};

/// Once in the protocol's newest version, and once with the `initialize` handshake of the older ones.
fn play(scene: &str, set_up: impl Fn(&Sandbox)) {
    for mode in ["auto", "legacy"] {
        let it = calculator();
        set_up(&it);
        let mut client = it.program(tools().join("mcp/bin/python"));
        client.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/full/mcp/client.py")]);
        client.args([scene, mode, env!("CARGO_BIN_EXE_karajan")]).arg(it.stage());
        Outcome::from(client.output().unwrap()).exits(0).says(&format!("{scene} passed"));
        assert_eq!(it.survivors(), [""; 0]);
    }
}

#[test]
fn it_lists_the_tools_and_gets_verdicts() {
    play("verdicts", |it| {
        it.write("src/mul.sh", "echo $(($1 * $2))\n");
    });
}

#[test]
fn it_follows_a_run_cancels_it_and_resumes_it() {
    play("long_run", |it| {
        it.script("coder", &format!("{HOLD}; {WRITES_CODE}"));
    });
}
