//! Between the paths that runners print and paths relative to the repository's root.

use std::path::{Path, PathBuf};

use crate::store::Confined;
pub use crate::text::path::{ancestors, below, file_name, join, parent};

/// The folders, beside the compiler's output, that it may have been compiled from.
const SOURCE_FOLDERS: [&str; 4] = ["", "src", "test", "tests"];

#[derive(Debug, Clone)]
pub struct Tree {
    root: PathBuf,
    /// Some runners resolve links before they print a path.
    real_root: PathBuf,
    /// Where the suite runs.
    pub dir: String,
}

impl Tree {
    pub fn new(root: &Path, dir: &str) -> Self {
        let real_root = fs_err::canonicalize(root).unwrap_or_else(|_| root.into());
        Self { root: root.into(), real_root, dir: dir.into() }
    }

    pub fn absolute(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.real_root.clone() } else { self.real_root.join(path) }
    }

    pub fn working_dir(&self) -> PathBuf {
        self.absolute(&self.dir)
    }

    /// The way to the tree's files, among which the tests may have left links.
    pub fn files(&self) -> Confined<'_> {
        Confined::to(&self.real_root)
    }

    /// A file's text, or nothing if it cannot be read.
    pub fn read(&self, path: &str) -> String {
        self.files().read_text(path).unwrap_or_default()
    }

    /// Places a path that a runner printed. A relative one may start from the suite's folder or,
    /// in a workspace, from one above it.
    pub fn locate(&self, printed: &str) -> Option<String> {
        let path = Path::new(printed.strip_prefix("file://").unwrap_or(printed));
        if path.is_absolute() {
            let inside = path.strip_prefix(&self.real_root).or(path.strip_prefix(&self.root));
            return join("", inside.ok()?.to_str()?);
        }
        ancestors(&self.dir)
            .filter_map(|dir| join(dir, printed))
            .find(|path| self.absolute(path).is_file())
    }

    /// The TypeScript file that a script was compiled from, if the tree has one. A runner reports
    /// the compiled copy, and it is the original that a change edits.
    pub fn original_of(&self, script: &str) -> Option<String> {
        let (stem, extension) = script.rsplit_once('.')?;
        let extensions: &[&str] = match extension {
            "js" => &["ts", "tsx"],
            "mjs" => &["mts"],
            "cjs" => &["cts"],
            _ => return None,
        };
        let mut stems = vec![stem.to_owned()];
        for folder in ancestors(parent(stem)).filter(|it| is_output_folder(file_name(it))) {
            let inside = below(folder, stem)?;
            // The output may be one level deeper, as `dist/cjs` is.
            let insides = [Some(inside), inside.split_once('/').map(|(_, rest)| rest)];
            for (inside, top) in
                insides.into_iter().flatten().flat_map(|it| SOURCE_FOLDERS.map(|top| (it, top)))
            {
                stems.extend(join(parent(folder), top).and_then(|top| join(&top, inside)));
            }
        }
        let paths =
            stems.iter().flat_map(|stem| extensions.iter().map(move |it| format!("{stem}.{it}")));
        paths.into_iter().find(|path| self.absolute(path).is_file())
    }

    /// Takes the worktree's place out of a message, which then reads the same in any worktree.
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

fn is_output_folder(name: &str) -> bool {
    name.split(['-', '_', '.'])
        .any(|word| ["build", "compiled", "dist", "lib", "out"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiled_test_leads_to_its_original() {
        let files = ["web/src/a.test.ts", "web/test/b.mts", "c.test.ts"].map(|path| (path, ""));
        let folder = super::super::recordings::project(&files);
        let tree = Tree::new(folder.path(), "");
        for (script, original) in [
            ("web/dist/a.test.js", Some("web/src/a.test.ts")),
            ("web/dist/cjs/a.test.js", Some("web/src/a.test.ts")),
            ("web/.test-build/test/b.mjs", Some("web/test/b.mts")),
            ("c.test.js", Some("c.test.ts")),
            ("web/other/a.test.js", None),
        ] {
            assert_eq!(tree.original_of(script).as_deref(), original, "{script}");
        }
    }

    #[test]
    fn paths_stay_inside_the_repository() {
        let tree = Tree::new(Path::new("/project"), "");
        assert_eq!(tree.locate("file:///project/a.js").as_deref(), Some("a.js"));
        assert_eq!(tree.locate("/project-two/a.js"), None);
        assert_eq!(tree.shorten("/project > /project/a /project-two"), ". > a /project-two");
    }
}
