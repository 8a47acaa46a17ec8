//! Lets the test runs of one command share what jest, tsx and Node.js keep in the temporary folder.

use std::path::Path;

use crate::process::Environment;
use crate::text::globs::has_extension;
use crate::workspace::{TestCacheRules, Workspace};

pub(super) const RULES: TestCacheRules =
    TestCacheRules { enable, source_of: |_| None, is_spoiled_by };

const CODE: &str = "cjs cts js jsx mjs mts ts tsx";
/// Words in the paths of code that transforms other code, or says how that is done.
const TRANSFORMING_WORDS: &[&str] =
    &["babel", "config", "loader", "macro", "plugin", "preprocess", "preset", "transform"];

fn enable(env: &mut Environment, workspace: &Workspace, folder: &Path) {
    if [&workspace.dir, &workspace.root].iter().any(|it| it.join("package.json").exists()) {
        let user = nix::unistd::getuid().as_raw();
        let names =
            [format!("jest_{}", base_36(user)), format!("tsx-{user}"), "node-compile-cache".into()];
        names.iter().for_each(|name| env.link_into_temp_folder(&folder.join(name)));
    }
}

/// Whether a change of this file can alter what another file is transformed to. The caches go by
/// each file's own text, and know nothing of a transformer's code or of the data that it inlines.
fn is_spoiled_by(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    !has_extension(&path, CODE)
        || path.ends_with(".d.ts")
        || TRANSFORMING_WORDS.iter().any(|word| path.contains(word))
}

fn base_36(number: u32) -> String {
    let digit = char::from_digit(number % 36, 36).unwrap_or('0');
    if number < 36 { digit.into() } else { format!("{}{digit}", base_36(number / 36)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jest_names_its_cache_after_the_user_in_base_36() {
        assert_eq!([0, 501, 1000].map(base_36), ["0", "dx", "rs"]);
    }

    #[test]
    fn only_plain_code_leaves_the_caches_valid() {
        let spoils = |path| is_spoiled_by(Path::new(path));
        assert_eq!(["src/a.ts", "test/a.test.js"].map(spoils), [false; 2]);
        assert_eq!(
            [".babelrc", "jest.config.js", "tools/Transformer.js", "a.gql"].map(spoils),
            [true; 4]
        );
    }
}
