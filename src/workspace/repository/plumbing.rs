//! Answers the requests that a run makes of git dozens of times. One long-lived process for each
//! kind of request saves starting git, which costs far more than the answers.

use std::io::{self, BufRead, Read};

use super::git::{Git, to_path};
use crate::error::{Error, Result};
use crate::process::Coprocess;
use crate::workspace::{Difference, TreeEntry, TreeId};

/// How many requests are sent together. So many fit into the smallest pipe, so writing them never
/// waits for git's answers to be read.
const REQUESTS_AT_ONCE: usize = 50;

/// The two long-lived git processes that read objects and compare trees.
#[derive(Debug)]
pub struct Plumbing {
    cat_file: Coprocess,
    diff_tree: Coprocess,
}

/// The id, the kind and the size of a git object.
pub struct ObjectInfo {
    pub id: String,
    pub is_blob: bool,
    pub size: usize,
}

impl Plumbing {
    pub fn new(git: &Git) -> Self {
        let start = |args: &[&str]| Coprocess::new(git.command(args));
        let cat_file = ["cat-file", "--batch-command", "-z"];
        let diff_tree = ["diff-tree", "--stdin", "-r", "-z", "-M", "--ignore-submodules=none"];
        Self { cat_file: start(&cat_file), diff_tree: start(&diff_tree) }
    }

    /// The object called `name`, which is an id, a reference, or `TREE:PATH`.
    pub fn find(&self, name: &str) -> Result<Option<ObjectInfo>> {
        let request = format!("info {name}\0");
        let found = self.cat_file.exchange(request.as_bytes(), |it| read_header(it, name));
        found.map_err(failure("cat-file"))
    }

    /// The content of each object. A missing one is an error.
    pub fn read_each(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        self.ask_each("contents", ids, |answer, id| {
            let header = read_header(answer, id)?.ok_or(io::ErrorKind::NotFound)?;
            let mut content = vec![0; header.size];
            answer.read_exact(&mut content)?;
            read_field(answer, b'\n').map(|_| content)
        })
    }

    /// The size of each blob in bytes, or `None` for an id that is not a blob's.
    pub fn sizes(&self, ids: &[&str]) -> Result<Vec<Option<usize>>> {
        self.ask_each("info", ids, |answer, id| {
            Ok(read_header(answer, id)?.filter(|it| it.is_blob).map(|it| it.size))
        })
    }

    /// Sends many requests at once, since waiting for each answer costs more than the answer.
    fn ask_each<T>(
        &self,
        command: &str,
        ids: &[&str],
        read: impl Fn(&mut dyn BufRead, &str) -> io::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for ids in ids.chunks(REQUESTS_AT_ONCE) {
            let request: String = ids.iter().map(|id| format!("{command} {id}\0")).collect();
            let answers = self.cat_file.exchange(request.as_bytes(), |answer| {
                ids.iter().map(|id| read(answer, id)).collect::<io::Result<Vec<T>>>()
            });
            all.extend(answers.map_err(failure("cat-file"))?);
        }
        Ok(all)
    }

    /// Hands a blob's content to `read`, which need not keep it or read all of it.
    pub fn stream<T>(&self, id: &str, read: impl Fn(&mut dyn Read) -> io::Result<T>) -> Result<T> {
        let result = self.cat_file.exchange(format!("contents {id}\0").as_bytes(), |answer| {
            let header = read_header(answer, id)?.ok_or(io::ErrorKind::NotFound)?;
            let mut content = answer.take(header.size as u64);
            let result = read(&mut content)?;
            io::copy(&mut content, &mut io::sink())?;
            read_field(answer, b'\n').map(|_| result)
        });
        result.map_err(failure("cat-file"))
    }

    pub fn differences(&self, from: &TreeId, to: &TreeId) -> Result<Vec<Difference>> {
        // git echoes a line that names no object, so the empty one marks the answer's end.
        let pair = format!("{from} {to}");
        let found = self.diff_tree.exchange(format!("{pair}\n\n").as_bytes(), |answer| {
            if read_text(answer, b'\n')? != pair {
                let problem = format!("the repository has lost tree {from} or {to}");
                return Err(io::Error::other(problem));
            }
            let differences = read_differences(answer)?;
            read_field(answer, b'\n').map(|_| differences)
        });
        found.map_err(failure("diff-tree"))
    }
}

fn failure(verb: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::failed(format!("`git {verb}` failed: {error}"))
}

/// Reads the line that describes the object `name`, or returns `None` if there is no such object.
/// git then echoes the name, which may look like a header or span several lines.
fn read_header(answer: &mut dyn BufRead, name: &str) -> io::Result<Option<ObjectInfo>> {
    let line = read_text(answer, b'\n')?;
    if let [id, kind, size] = line.split(' ').collect::<Vec<_>>()[..]
        && let Ok(size) = size.parse()
        && !name.starts_with(&line)
    {
        return Ok(Some(ObjectInfo { id: id.to_owned(), is_blob: kind == "blob", size }));
    }
    name.matches('\n').try_for_each(|_| read_field(answer, b'\n').map(drop))?;
    Ok(None)
}

/// Reads git's raw diff format, as printed with `-z`. A move becomes two differences: the removal,
/// then the addition.
pub fn read_differences(answer: &mut dyn BufRead) -> io::Result<Vec<Difference>> {
    let mut all = Vec::new();
    while answer.fill_buf()?.starts_with(b":") {
        let header = read_text(answer, 0)?;
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old, new, status] = words[..] else {
            return Err(io::Error::other(format!("it printed `{header}`")));
        };
        let (old, new) = (TreeEntry::listed(old_mode, old), TreeEntry::listed(new_mode, new));
        let mut read_path = || read_field(answer, 0).map(|it| to_path(&it));
        let path = read_path()?;
        if status.starts_with('R') {
            all.push(Difference { path: path.clone(), old, new: None, moved_from: None });
            all.push(Difference { path: read_path()?, old: None, new, moved_from: Some(path) });
        } else {
            all.push(Difference { path, old, new, moved_from: None });
        }
    }
    Ok(all)
}

fn read_text(answer: &mut dyn BufRead, end: u8) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_field(answer, end)?).into_owned())
}

fn read_field(answer: &mut dyn BufRead, end: u8) -> io::Result<Vec<u8>> {
    let mut field = Vec::new();
    answer.read_until(end, &mut field)?;
    field.pop_if(|last| *last == end).ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(field)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Repository;

    const ODD_NAME: &str = "a blob 1\nb";

    fn repository() -> (tempfile::TempDir, Repository, TreeId) {
        let dir = tempfile::tempdir().unwrap();
        fs_err::write(dir.path().join(ODD_NAME), "text\n").unwrap();
        let repository = Repository::create(dir.path()).unwrap();
        let tree = repository.tree_of(&repository.head().unwrap()).unwrap();
        (dir, repository, tree)
    }

    #[test]
    fn no_file_name_puts_the_answers_out_of_step() {
        let (_dir, repository, tree) = repository();
        for missing in ["a blob 1", "a blob 1\nc\n", "", "\n"] {
            assert_eq!(repository.file_in(&tree, missing).unwrap(), None);
            assert_eq!(repository.file_in(&tree, ODD_NAME).unwrap().unwrap(), b"text\n");
        }
    }

    #[test]
    fn a_move_is_a_removal_and_an_addition() {
        let (dir, repository, tree) = repository();
        fs_err::rename(dir.path().join(ODD_NAME), dir.path().join("\n:")).unwrap();
        let found = repository.differences(&tree, &repository.working_tree().unwrap()).unwrap();
        let paths: Vec<_> = found.into_iter().map(|it| (it.path, it.moved_from)).collect();
        assert_eq!(paths, [(ODD_NAME.into(), None), ("\n:".into(), Some(ODD_NAME.into()))]);
    }

    #[test]
    fn a_tree_that_is_gone_is_an_error_and_no_empty_change() {
        let (_dir, repository, tree) = repository();
        let gone = TreeId("1".repeat(tree.0.len()));
        assert!(repository.differences(&tree, &gone).unwrap_err().message.contains(&gone.0));
        assert!(repository.differences(&gone, &tree).is_err());
    }

    #[test]
    fn a_reference_is_read_afresh_after_git_has_packed_it() {
        let (_dir, repository, tree) = repository();
        let (name, first) = ("refs/karajan/test", repository.head().unwrap());
        let second = repository.commit(&tree, &first, "Second").unwrap();
        for commit in [first, second] {
            repository.set_reference(name, &commit).unwrap();
            repository.git.run(&["gc", "--quiet"]).unwrap();
            assert_eq!(repository.reference(name).unwrap(), Some(commit));
        }
        repository.delete_reference(name).unwrap();
        assert_eq!(repository.reference(name).unwrap(), None);
    }
}
