//! What every child may write outside its workspace: devices, temporary folders and tools' caches.

use std::path::{Path, PathBuf};

use super::locations::{Location, paths};
use crate::process::Environment;

const TEMPORARY: &[&str] = &["/tmp", "/var/tmp", "/dev/shm", "$TMPDIR", "$XDG_RUNTIME_DIR"];

/// Entries of `/dev`, by the start of their names. Disks are not among them.
const DEVICES: &[&str] = &[
    "dri",
    "dtracehelper",
    "full",
    "fuse",
    "kfd",
    "kvm",
    "mqueue",
    "null",
    "nvidia",
    "ptmx",
    "pts",
    "random",
    "tty",
    "urandom",
    "zero",
];

/// The keychain's files are written by whichever program saves a login.
const ON_MACOS: &[&str] = &[
    "/dev",
    "/private/var/folders",
    "~/Library/Caches",
    "~/Library/Developer/Xcode/DerivedData",
    "~/Library/Keychains",
    "~/Library/pnpm",
];

/// A variable with such an ending names a cache, as `GOCACHE` and `UV_CACHE_DIR` do.
const CACHE_ENDINGS: &[&str] = &[
    "CACHE",
    "CACHE_DIR",
    "CACHE_DIRECTORY",
    "CACHE_FOLDER",
    "CACHE_PATH",
    "STORE_DIR",
    "BROWSERS_PATH",
];

/// Each tool's caches, after the programs or project files that show the tool to be in use. A
/// missing cache of a tool in use is made, since the tool could not make it from inside the sandbox.
const CACHES: &[(&[&str], &[&str])] = &[
    (&["git"], &["$XDG_CACHE_HOME"]),
    (&["cargo"], &["$CARGO_HOME/registry", "$CARGO_HOME/git"]),
    (&["cargo-audit"], &["$CARGO_HOME/advisory-db"]),
    (&["npm"], &["~/.npm"]),
    (&["pnpm-lock.yaml"], &["$XDG_DATA_HOME/pnpm", "$XDG_STATE_HOME/pnpm", "$PNPM_HOME"]),
    (&[".yarnrc.yml"], &["~/.yarn/berry"]),
    (&["bun"], &["~/.bun/install/cache"]),
    (&["tox.ini", "noxfile.py"], &["$XDG_DATA_HOME/virtualenv"]),
    (&["Pipfile"], &["$XDG_DATA_HOME/virtualenvs"]),
    (&["hatch"], &["$XDG_DATA_HOME/hatch/env"]),
    (&["pdm"], &["$XDG_STATE_HOME/pdm"]),
    (&["go"], &["$GOPATH/pkg"]),
    (&["pom.xml", "mvn"], &["~/.m2/repository", "~/.m2/wrapper"]),
    (&["gradlew", "gradle"], &["$GRADLE_USER_HOME"]),
    (&["build.sbt"], &["~/.ivy2", "~/.sbt/boot"]),
    (&["dotnet"], &["~/.nuget/packages", "$XDG_DATA_HOME/NuGet", "~/.dotnet"]),
    (&["Gemfile"], &["~/.bundle/cache"]),
    (&["mix.exs"], &["~/.hex/packages"]),
    (&["pubspec.yaml"], &["~/.pub-cache", "~/.dart-tool"]),
    (&["semgrep"], &["~/.semgrep"]),
    (&["sonar-scanner"], &["~/.sonar"]),
    (
        &[],
        &[
            "$NUGET_PACKAGES",
            "$SONAR_USER_HOME",
            "~/.cabal/packages",
            "~/.ccache",
            "~/.composer/cache",
            "~/.konan",
            "~/.node-gyp",
            "~/.pnpm-store",
            "~/.stack",
        ],
    ),
];

/// The files by which Cargo's processes take turns at its caches.
const CARGO_LOCKS: &[&str] = &[
    "$CARGO_HOME/.package-cache",
    "$CARGO_HOME/.package-cache-mutate",
    "$CARGO_HOME/advisory-db..lock",
];

/// `project` is the project's folder in the checkout.
pub(super) fn writable(project: &Path) -> Vec<PathBuf> {
    let mut all = [paths(TEMPORARY), devices(), named_by_variables(), caches(project)].concat();
    if cfg!(target_os = "macos") {
        all.extend(paths(ON_MACOS));
    }
    // Processes name their threads there. Only root could change the system through it.
    if !nix::unistd::geteuid().is_root() {
        all.push("/proc".into());
    }
    all.extend(CARGO_LOCKS.iter().filter_map(|it| Location(it).path()).filter(|lock| {
        lock.with_file_name("registry").is_dir()
            && std::fs::File::options().append(true).create(true).open(lock).is_ok()
    }));
    all
}

fn devices() -> Vec<PathBuf> {
    let entries = std::fs::read_dir("/dev").into_iter().flatten().flatten();
    let is_harmless = |name: &str| match name.strip_prefix("tty") {
        Some(number) => number.is_empty(),
        None => DEVICES.iter().any(|it| name.starts_with(it)),
    };
    entries
        .filter(|it| is_harmless(&it.file_name().to_string_lossy()))
        .map(|it| it.path())
        .collect()
}

fn named_by_variables() -> Vec<PathBuf> {
    let names_cache = |name: &str| CACHE_ENDINGS.iter().any(|it| name.to_uppercase().ends_with(it));
    let named = std::env::vars_os().filter(|(name, _)| names_cache(&name.to_string_lossy()));
    let paths = named.map(|(_, value)| PathBuf::from(value)).filter(|path| path.is_absolute());
    paths.filter(|path| path.exists() || path.extension().is_some() || make(path)).collect()
}

fn caches(project: &Path) -> Vec<PathBuf> {
    let env = Environment::default();
    let shows = |sign: &&str| {
        project.ancestors().any(|folder| folder.join(sign).is_file())
            || env.find_program(sign, project).is_some()
    };
    let of_tool = |(signs, caches): &(&[&str], &[&'static str])| {
        let mut caches = paths(caches);
        let is_in_use = caches.iter().any(|it| !it.exists()) && signs.iter().any(shows);
        caches.retain(|cache| cache.exists() || (is_in_use && make(cache)));
        caches
    };
    CACHES.iter().flat_map(of_tool).collect()
}

fn make(folder: &Path) -> bool {
    std::fs::create_dir_all(folder).is_ok()
}
