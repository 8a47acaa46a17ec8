//! The folder and environment in which a suite runs, and the handling of paths that its runner
//! prints.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ErrorPatterns;
use super::job::supervise;
use crate::process::{Ending, Environment, Flow};
use crate::store::Confined;
use crate::text::path;

const QUERY_TIMEOUT: Duration = Duration::from_secs(120);

/// A folder of a checkout in which tests run, with the environment that they get there.
#[derive(Clone)]
pub struct SuiteContext {
    root: PathBuf,
    /// The root with its links resolved, as some runners print it.
    real_root: PathBuf,
    /// The folder in which the tests run, relative to the checkout's root.
    pub dir: String,
    pub env: Environment,
    /// The patterns by which the errors of every language are recognised.
    pub errors: &'static ErrorPatterns,
}

impl SuiteContext {
    pub fn new(root: &Path, dir: &str, env: Environment, errors: &'static ErrorPatterns) -> Self {
        let real_root = fs_err::canonicalize(root).unwrap_or_else(|_| root.into());
        Self { root: root.into(), real_root, dir: dir.into(), env, errors }
    }

    /// The same context for another folder of the checkout.
    pub fn at(&self, dir: &str) -> Self {
        Self { dir: dir.into(), ..self.clone() }
    }

    /// The absolute form of a path that is relative to the checkout's root.
    pub fn absolute(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.real_root.clone() } else { self.real_root.join(path) }
    }

    /// The absolute path of the suite's folder.
    pub fn working_dir(&self) -> PathBuf {
        self.absolute(&self.dir)
    }

    /// Access to the checkout's files that follows no link out of it, since tests may leave links.
    pub fn files(&self) -> Confined<'_> {
        Confined::to(&self.real_root)
    }

    /// The text of the file at `path` from the root. It is empty if the file cannot be read.
    pub fn read(&self, path: &str) -> String {
        self.files().read_text(path).unwrap_or_default()
    }

    /// Like [`Self::read`], for a path that is relative to the suite's folder.
    pub fn read_in_dir(&self, file: &str) -> String {
        path::join(&self.dir, file).map(|file| self.read(&file)).unwrap_or_default()
    }

    /// The path of `name` in the suite's folder, and then in each folder above it.
    pub fn upwards(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        path::ancestors(&self.dir).map(move |dir| self.absolute(dir).join(name))
    }

    /// Whether a command in the suite's folder would find this program.
    pub fn has_program(&self, name: &str) -> bool {
        self.env.find_program(name, &self.working_dir()).is_some()
    }

    /// Asks one of the project's tools a question, and returns its stdout if it succeeds. Even that
    /// may run the project's code, so it is supervised and confined like the tests.
    pub fn query(&self, words: &[&str]) -> Option<Vec<u8>> {
        let words: Vec<String> = words.iter().map(|&word| word.into()).collect();
        let mut answer = Vec::new();
        let mut collect = |_, bytes: &[u8]| {
            answer.extend_from_slice(bytes);
            Ok(Flow::Continue)
        };
        let ending =
            supervise("exec \"$@\" 2> /dev/null", &words, self, QUERY_TIMEOUT, &mut collect);
        matches!(ending, Ok(Ending::Exited(0))).then_some(answer)
    }

    /// Turns a path that a runner printed into one from the checkout's root, or `None` if it is not
    /// in the checkout. A relative path may start at the suite's folder or at any folder above it.
    pub fn locate(&self, printed: &str) -> Option<String> {
        let path = Path::new(printed.strip_prefix("file://").unwrap_or(printed));
        if path.is_absolute() {
            let inside = path.strip_prefix(&self.real_root).or(path.strip_prefix(&self.root));
            return path::join("", inside.ok()?.to_str()?);
        }
        let mut candidates = path::ancestors(&self.dir).filter_map(|dir| path::join(dir, printed));
        candidates.find(|path| self.absolute(path).is_file())
    }

    /// Removes the workspace's own path from a message, which then reads the same in any workspace.
    pub fn shorten(&self, message: &str) -> String {
        [&self.real_root, &self.root].iter().fold(message.to_owned(), |message, root| {
            let root = root.to_string_lossy();
            let message = message.replace(&format!("file://{root}/"), "");
            let mut pieces = message.split(&*root);
            let first = pieces.next().unwrap_or_default().to_owned();
            let continues_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
            pieces.fold(first, |text, piece| match piece.strip_prefix('/') {
                Some(rest) => text + rest,
                None if piece.starts_with(continues_name) => text + &root + piece,
                None => text + "." + piece,
            })
        })
    }
}

#[cfg(test)]
mod tests {

    #[test]
    fn printed_paths_are_placed_in_the_repository() {
        let context = crate::runner::recordings::context();
        assert_eq!(context.locate("file:///project/a.js").as_deref(), Some("a.js"));
        assert_eq!(context.locate("/project-two/a.js"), None);
        assert_eq!(context.shorten("/project > /project/a /project-two"), ". > a /project-two");
    }
}
