//! Finds how to build the packages of a workspace that import each other's ignored output.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use serde_json::Value;
use walkdir::WalkDir;

use super::dependencies::{manager, member_patterns, package_in};
use crate::error::Result;
use crate::languages::build::{BuildCommand, BuildRequest, BuildRules, has_extension, word_after};
use crate::languages::manifest::strings_below;

/// The number of levels below a workspace's root to which a pattern with `**` is followed.
const DEEPEST_MEMBER: usize = 4;
/// The scripts that build a package, best first.
const BUILD_SCRIPTS: &[&str] = &["build", "compile", "prepare"];
const DEPENDENCY_KEYS: &[&str] = &["dependencies", "devDependencies", "peerDependencies"];

pub static RULES: BuildRules = BuildRules {
    commands: Some(build_commands),
    package_that_builds: Some(package_that_builds),
    is_only_a_test: Some(is_only_a_test),
    generated_extensions: "cjs cts js jsx mjs mts ts tsx",
    missing_module_errors: &[
        ("cannot find module", word_after),
        ("cannot find package", word_after),
        ("could not resolve", word_after),
        ("failed to load url", word_after),
        ("failed to resolve", word_after),
    ],
    // TypeScript imports a file by the name that it will have once compiled.
    is_imported_as: Some(|file, module| file.with_extension("js").ends_with(module)),
    output_folders: "cjs es esm lib-cov",
    is_compiled_copy: Some(is_compiled_copy),
    native_modules: "",
    // An add-on is loaded from where it was built.
    is_loaded_module: Some(|_, file| has_extension(file, "node")),
    native_sources: "",
};

/// One of the repository's own packages, with its `package.json`.
struct NodePackage {
    /// The package's folder, relative to the repository's root.
    dir: PathBuf,
    manifest: Value,
}

impl NodePackage {
    fn read(root: &Path, dir: &Path) -> Self {
        Self { dir: dir.to_owned(), manifest: package_in(root, dir) }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    /// The name of the script that builds the package, if it has one.
    fn build_script(&self) -> Option<&'static str> {
        let builds = |name: &&str| {
            self.script(name).is_some_and(|script| *name != "prepare" || is_build(script))
        };
        BUILD_SCRIPTS.iter().copied().find(builds)
    }

    fn depends_on(&self, other: &Self) -> bool {
        let has = |name| DEPENDENCY_KEYS.iter().any(|key| self.manifest[key].get(name).is_some());
        self.dir != other.dir && other.manifest["name"].as_str().is_some_and(has)
    }

    /// The files and folders that importing the package leads to. A pattern counts up to its `*`.
    fn entry_points(&self) -> Vec<PathBuf> {
        let fixed_part = |entry: &String| {
            let parts = entry.split('/').take_while(|part| !part.contains('*'));
            PathBuf::from_iter(parts.filter(|part| !matches!(*part, "" | "." | "..")))
        };
        let entries = strings_below(&self.manifest, "/main /module /exports");
        let paths = entries.iter().map(fixed_part).filter(|it| it.iter().next().is_some());
        paths.map(|path| self.dir.join(path)).collect()
    }

    fn command(&self, root: &Path, script: &str) -> BuildCommand {
        BuildCommand::new(format!("{} run {script}", manager(root, &self.dir)), &self.dir)
    }
}

/// The commands that build each needed package, and each member of the workspace whose output is
/// imported but missing. A package is built after those that it depends on.
fn build_commands(request: &BuildRequest) -> Result<Vec<BuildCommand>> {
    let BuildRequest { workspace, needed, .. } = request;
    let root = &workspace.root;
    let mut folders = Path::new(&workspace.project.prefix).ancestors();
    let top = folders.find_map(|dir| Some((dir, member_patterns(root, dir)?)));
    let mut packages: Vec<_> = needed.iter().map(|dir| NodePackage::read(root, dir)).collect();
    let mut commands = Vec::new();
    if let Some((top, patterns)) = top {
        let (whole, members) = (NodePackage::read(root, top), members(root, top, &patterns));
        let has_pretest = whole.script("pretest").is_some_and(is_build);
        let builds_first = has_pretest || whole.script("test").is_some_and(is_build);
        let is_imported =
            |it: &NodePackage| members.iter().chain([&whole]).any(|by| by.depends_on(it));
        let mut unbuilt = Vec::new();
        for member in members.iter().filter(|it| is_imported(it) && !needed.contains(&it.dir)) {
            if lacks_output(member, request, builds_first)? {
                unbuilt.push(NodePackage::read(root, &member.dir));
            }
        }
        if !unbuilt.is_empty() && has_pretest {
            commands.push(whole.command(root, "pretest"));
        } else if unbuilt.iter().all(|member| member.build_script().is_some()) {
            packages.extend(unbuilt);
        } else {
            commands.extend(whole.build_script().map(|script| whole.command(root, script)));
        }
    }
    while !packages.is_empty() {
        let is_next = |it: &NodePackage| !packages.iter().any(|other| it.depends_on(other));
        let next = packages.remove(packages.iter().position(is_next).unwrap_or(0));
        commands.extend(next.build_script().map(|script| next.command(root, script)));
    }
    Ok(commands)
}

/// The nearest package around the file `output` that has a build script.
fn package_that_builds(root: &Path, output: &Path) -> Option<PathBuf> {
    let builds = |dir: &&Path| NodePackage::read(root, dir).build_script().is_some();
    output.ancestors().skip(1).find(builds).map(Path::to_owned)
}

/// Whether importing `package` leads to a file that is not in the tree, and that the user builds.
/// The user is taken to build it if their checkout has the file, or if the project `builds_first`
/// when it is tested.
fn lacks_output(package: &NodePackage, request: &BuildRequest, builds_first: bool) -> Result<bool> {
    let BuildRequest { workspace, tree, made, .. } = request;
    let repository = workspace.repository();
    if made.iter().any(|file| file.starts_with(&package.dir)) {
        return Ok(false);
    }
    for entry in package.entry_points() {
        let spellings = [entry.with_added_extension("js"), entry];
        let is_built = builds_first || spellings.iter().any(|it| repository.root.join(it).exists());
        let [long, short] = &spellings;
        if is_built && !repository.has_path(tree, short)? && !repository.has_path(tree, long)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_only_a_test(name: &str) -> bool {
    [".test.", ".spec."].iter().any(|mark| name.contains(mark))
        && ["js", "jsx", "ts", "tsx", ".snap"].iter().any(|ending| name.ends_with(ending))
}

fn is_compiled_copy(root: &Path, file: &Path) -> bool {
    has_extension(file, "js")
        && ["ts", "tsx", "coffee"].iter().any(|it| root.join(file).with_extension(it).exists())
}

/// Whether a script's text runs a build.
fn is_build(script: &str) -> bool {
    let mut words = script.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| matches!(word, "build" | "compile" | "tsc" | "tsup" | "unbuild" | "rollup"))
}

/// The packages of the workspace at `top` whose folders match its `patterns`.
fn members(root: &Path, top: &Path, patterns: &[String]) -> Vec<NodePackage> {
    let set = |patterns: Vec<&str>| {
        let glob = |it: &str| GlobBuilder::new(it).literal_separator(true).build().ok();
        GlobSet::new(patterns.into_iter().filter_map(glob)).unwrap_or_default()
    };
    let wanted = set(patterns.iter().map(String::as_str).collect());
    let unwanted = set(patterns.iter().filter_map(|it| it.strip_prefix('!')).collect());
    let depth =
        |it: &String| if it.contains("**") { DEEPEST_MEMBER } else { it.split('/').count() };
    let is_own_folder = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.file_type().is_dir() && name != b"node_modules" && !name.starts_with(b".")
    };
    let start = root.join(top);
    let walk = WalkDir::new(&start).max_depth(patterns.iter().map(depth).max().unwrap_or(0));
    let folders = walk.sort_by_file_name().into_iter();
    let folders = folders.filter_entry(|it| it.depth() == 0 || is_own_folder(it)).flatten();
    let inside = folders.filter_map(|it| Some(it.path().strip_prefix(&start).ok()?.to_owned()));
    let members = inside.filter(|it| wanted.is_match(it) && !unwanted.is_match(it));
    members.map(|dir| NodePackage::read(root, &top.join(dir))).collect()
}
