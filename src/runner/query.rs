//! Asks one of the project's tools a question. Even that may run the project's code, such as a
//! `sitecustomize.py`, so it is supervised and confined like the tests.

use std::path::Path;
use std::time::Duration;

use super::job::supervise;
use crate::process::{Ending, Environment, Flow};

const PATIENCE: Duration = Duration::from_secs(120);

/// The program's stdout, if it succeeds.
pub(super) fn query(words: &[&str], dir: &Path, env: &Environment) -> Option<Vec<u8>> {
    let words: Vec<String> = words.iter().map(|&word| word.into()).collect();
    let mut answer = Vec::new();
    let mut collect = |_, bytes: &[u8]| {
        answer.extend_from_slice(bytes);
        Ok(Flow::Continue)
    };
    let ending =
        supervise(("exec \"$@\" 2> /dev/null", &words), (dir, env), PATIENCE, &mut collect);
    matches!(ending, Ok(Ending::Exited(0))).then_some(answer)
}
