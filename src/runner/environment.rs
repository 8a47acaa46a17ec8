//! The environment that test commands run in.

use super::{Site, Tree, javascript, tree};
use crate::process::Environment;

/// No colour, no prompt, no download of a missing runner, and no rewriting of snapshots.
const SETTINGS: &[(&str, &str)] = &[
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("CARGO_TERM_COLOR", "never"),
    ("CARGO_TERM_QUIET", "false"),
    ("CARGO_TERM_VERBOSE", "false"),
    ("INSTA_UPDATE", "no"),
    ("RUST_TEST_NOCAPTURE", "0"),
    ("npm_config_yes", "false"),
];
const UNWANTED: &[&str] =
    &["CLICOLOR_FORCE", "FORCE_COLOR", "INSTA_FORCE_PASS", "PY_COLORS", "UPDATE_EXPECT"];

/// The site's environment, with the programs that a package script would find.
pub fn for_tests(site: &Site, tree: &Tree) -> Environment {
    let mut env = site.env.clone();
    SETTINGS.iter().for_each(|(name, value)| env.set(name, value));
    UNWANTED.iter().for_each(|name| env.remove(name));
    let upwards = tree::ancestors(&tree.dir);
    env.prepend_path(upwards.map(|dir| tree.absolute(dir).join("node_modules/.bin")));
    javascript::set_package_variables(tree, &mut env);
    env
}
