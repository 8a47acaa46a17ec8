//! What every child may write outside its workspace: devices, temporary folders and tools' caches.

use std::path::{Path, PathBuf};

use super::Sandbox;
use super::locations::{ToolPath, paths};
use super::rules::{SandboxRules, ToolCaches};
use crate::process::Environment;
use crate::store::{entries, file_name};
use crate::text::globs::is_listed;

const TEMPORARY: &[&str] = &["/tmp", "/var/tmp", "/dev/shm", "$TMPDIR", "$XDG_RUNTIME_DIR"];

/// Patterns of the entries of `/dev` that children may write. Disks and numbered terminals are not
/// among them.
const DEVICES: &str = "dri* dtracehelper* full* fuse* kfd* kvm* mqueue* null* nvidia* ptmx* pts* \
                       random* tty urandom* zero*";

/// What is also writable on macOS. The keychain's files are written by whichever program saves a
/// login.
const ON_MACOS: &[&str] = &["/dev", "/private/var/folders", "~/Library/Keychains"];

/// Patterns of the variables that name a cache, as `GOCACHE` and `UV_CACHE_DIR` do.
const CACHE_VARIABLES: &str = "*CACHE *CACHE_DIR *CACHE_DIRECTORY *CACHE_FOLDER *CACHE_PATH \
                               *STORE_DIR *BROWSERS_PATH";

/// The caches of the tools that belong to no language.
const CACHES: &[ToolCaches] = &[
    (&["git"], &["$XDG_CACHE_HOME"]),
    (&["semgrep"], &["~/.semgrep"]),
    (&["sonar-scanner"], &["~/.sonar"]),
    (&[], &["$SONAR_USER_HOME"]),
];

/// Every path that children may write outside their workspace. `project` is the project's folder in
/// the checkout.
pub(super) fn writable(project: &Path, languages: &[&SandboxRules]) -> Vec<PathBuf> {
    let devices = entries(Path::new("/dev")).filter(|it| is_listed(DEVICES, file_name(it)));
    let mut all = [paths(TEMPORARY), devices.collect(), of_tools(project, languages)].concat();
    if cfg!(target_os = "macos") {
        all.extend(paths(ON_MACOS));
    }
    // Processes name their threads there. Only root could change the system through it.
    if !nix::unistd::geteuid().is_root() {
        all.push("/proc".into());
    }
    all.extend(languages.iter().flat_map(|it| it.lock_files).filter_map(|(lock, cache)| {
        let lock = ToolPath(lock).path().filter(|it| it.with_file_name(cache).is_dir())?;
        std::fs::File::options().append(true).create(true).open(&lock).is_ok().then_some(lock)
    }));
    all
}

/// The caches of the tools that the project in the folder `project` may use.
fn of_tools(project: &Path, languages: &[&SandboxRules]) -> Vec<PathBuf> {
    let tools = CACHES.iter().chain(languages.iter().flat_map(|it| it.caches));
    let mut all = named_by_variables();
    all.extend(tools.flat_map(|tool| caches_of(tool, project)));
    if cfg!(target_os = "macos") {
        all.extend(paths(&["~/Library/Caches"]));
        all.extend(languages.iter().flat_map(|it| paths(it.macos_caches)));
    }
    all
}

impl Sandbox {
    /// The folders outside a workspace that tests write to, for an agent whose own sandbox is in
    /// use because this one is not.
    pub fn cache_folders(&self, project: &Path) -> Vec<PathBuf> {
        [of_tools(project, self.languages), self.settings.allow_write.clone()].concat()
    }

    /// Each language's [`SandboxRules::library_folders`].
    pub fn library_folders(&self) -> impl Iterator<Item = &'static str> {
        self.languages.iter().flat_map(|it| it.library_folders).copied()
    }
}

/// The caches that Karajan's own variables name. A missing folder is created.
fn named_by_variables() -> Vec<PathBuf> {
    let names_cache = |name: &str| is_listed(CACHE_VARIABLES, &name.to_uppercase());
    let named = std::env::vars_os().filter(|(name, _)| names_cache(&name.to_string_lossy()));
    let paths = named.map(|(_, value)| PathBuf::from(value)).filter(|path| path.is_absolute());
    paths.filter(|path| path.exists() || path.extension().is_some() || make(path)).collect()
}

/// One tool's caches that exist. The missing ones are created first if the tool is in use.
fn caches_of((markers, caches): &ToolCaches, project: &Path) -> Vec<PathBuf> {
    let shows = |sign: &&str| {
        project.ancestors().any(|folder| folder.join(sign).is_file())
            || Environment::default().find_program(sign, project).is_some()
    };
    let mut caches = paths(caches);
    let is_in_use = caches.iter().any(|it| !it.exists()) && markers.iter().any(shows);
    caches.retain(|cache| cache.exists() || (is_in_use && make(cache)));
    caches
}

fn make(folder: &Path) -> bool {
    std::fs::create_dir_all(folder).is_ok()
}
