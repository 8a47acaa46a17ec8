//! Finds which packages a Python environment has, and plans the commands that add others.
//!
//! The workspace's environment is a layer over the user's environment, so an install brings only
//! the packages that differ, and the user's packages stay as they are.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::manifests::{RequirementLine, normalised};
use super::ranges::is_in_python_range;
use super::{INSTALLER_SETTINGS, has_program, interpreter};
use crate::error::Result;
use crate::languages::build::{BuildCommand, has_extension, quoted};
use crate::languages::dependencies::InstallStatus::{self, Met, Unknown, Unmet};
use crate::languages::dependencies::{InstallPlan, InstalledSet, Requirement, WHOLE_MANIFEST};
use crate::process::Command;
use crate::store::{entries, file_name, read_installed_text, write_atomically};
use crate::workspace::Workspace;

const QUERY_TIMEOUT: Duration = Duration::from_secs(30);

/// The version of each package, by its name.
type PackageVersions = BTreeMap<String, String>;

/// Says for each of the requirements whether the environment nearest to its manifest meets it.
pub fn check(requirements: &[Requirement], installed: &InstalledSet) -> Result<Vec<InstallStatus>> {
    let mut environments: BTreeMap<Option<&Path>, PackageVersions> = BTreeMap::new();
    let mut statuses = Vec::new();
    for requirement in requirements {
        let folder = environment_of(requirement, installed.folders);
        let versions = match environments.entry(folder) {
            Entry::Occupied(cached) => cached.into_mut(),
            Entry::Vacant(new) => new.insert(versions_in(&match folder {
                Some(folder) => package_folders(&installed.top.join(folder)),
                None => default_package_folders(installed.workspace)?,
            })),
        };
        statuses.push(status_of(requirement, versions));
    }
    Ok(statuses)
}

/// Whether the installed `versions` meet every line of a requirement.
fn status_of(requirement: &Requirement, versions: &PackageVersions) -> InstallStatus {
    if requirement.name == WHOLE_MANIFEST {
        return Unknown;
    }
    // The layer cannot hide a package of the user's, so one that was dropped stays.
    let Some(wanted) = &requirement.wanted else { return Met };
    let version = versions.get(&requirement.name);
    let check_line = |line: RequirementLine| {
        let is_met =
            version.map_or(Some(wanted.is_optional), |it| is_in_python_range(it, line.range));
        // Only the installer can tell whether a marker holds here.
        InstallStatus::from(is_met.filter(|is_met| *is_met || !line.has_marker))
    };
    let statuses = wanted.versions.lines().filter_map(RequirementLine::parse).map(check_line);
    [Unmet, Unknown].into_iter().find(|bad| statuses.clone().any(|it| it == *bad)).unwrap_or(Met)
}

/// The virtual environment that is nearest to the manifest.
fn environment_of<'a>(requirement: &Requirement, folders: &'a [PathBuf]) -> Option<&'a Path> {
    let beside = |dir: &Path| {
        let near = || folders.iter().filter(|folder| folder.parent() == Some(dir));
        near().find(|folder| folder.ends_with(".venv")).or_else(|| near().next())
    };
    requirement.manifest.ancestors().find_map(beside).or(folders.first()).map(PathBuf::as_path)
}

/// The folders of packages of a virtual environment: its own, then those that it borrows.
fn package_folders(environment: &Path) -> Vec<PathBuf> {
    let versions = entries(&environment.join("lib"));
    let mut sites = Vec::from_iter(versions.map(|it| it.join("site-packages")));
    let files = sites.iter().flat_map(|site| entries(site));
    let lists = BTreeSet::from_iter(files.filter(|file| has_extension(file, "pth")));
    for list in lists.iter().flat_map(|list| read_installed_text(list)) {
        sites.extend(list.lines().filter(|line| line.starts_with('/')).map(PathBuf::from));
    }
    sites
}

/// The folders in which the interpreter looks for packages, where there is no virtual environment.
fn default_package_folders(workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let python = interpreter(workspace);
    if !has_program(python, workspace) {
        return Ok(Vec::new());
    }
    let command = Command::new(python, &workspace.dir).envs(&workspace.environment());
    let listing =
        command.args(["-c", "import sys; print(*sys.path, sep='\\n')"]).capture(QUERY_TIMEOUT)?;
    Ok(listing.stdout.lines().map(PathBuf::from).collect())
}

/// The versions of the packages in these folders. The first folder that has a package decides.
fn versions_in(sites: &[PathBuf]) -> PackageVersions {
    let read = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        let name = name.strip_suffix(".dist-info").or(name.strip_suffix(".egg-info"))?;
        let mut parts = name.split('-');
        Some((normalised(parts.next()?), parts.next()?.to_owned()))
    };
    sites.iter().rev().flat_map(|site| entries(site)).filter_map(read).collect()
}

/// One install for each virtual environment. Returns `None` if a requirement has no environment,
/// since the system's packages are not Karajan's to change.
pub fn plan(lacking: &[Requirement], installed: &InstalledSet) -> Result<Option<InstallPlan>> {
    let InstalledSet { workspace, folders, .. } = installed;
    let mut wanted: BTreeMap<&Path, Vec<&Requirement>> = BTreeMap::new();
    for requirement in lacking {
        match environment_of(requirement, folders).filter(|_| requirement.name != WHOLE_MANIFEST) {
            Some(folder) => wanted.entry(folder).or_default().push(requirement),
            None => return Ok(None),
        }
    }
    let mut installs = Vec::new();
    for (number, (folder, requirements)) in wanted.into_iter().enumerate() {
        let pins = workspace.scratch_parent()?.join(format!("pins-{number}.txt"));
        let environment = workspace.root.join(folder);
        installs.push(install_commands(&requirements, &environment, &pins, workspace)?);
    }
    Ok(installs.iter().all(|commands| !commands.is_empty()).then_some(installs))
}

/// The commands to try for installing the requirements into `environment`. The versions of its
/// other packages may be written to the file `pins`.
fn install_commands(
    requirements: &[&Requirement],
    environment: &Path,
    pins: &Path,
    workspace: &Workspace,
) -> Result<Vec<BuildCommand>> {
    unlink_programs(environment, workspace)?;
    let mut others = versions_in(&package_folders(environment));
    let has_pip = others.contains_key("pip");
    others.retain(|name, _| requirements.iter().all(|it| it.name != *name));
    let lines = requirements.iter().flat_map(|it| &it.wanted).flat_map(|it| it.versions.lines());
    let (packages, python) = (shell_words::join(lines), quoted(&environment.join("bin/python")));
    let mut scripts = Vec::new();
    if has_program("uv", workspace) {
        // uv does not see the borrowed packages, and would fetch the newest of each that it needs.
        let listing: String = others.iter().map(|(name, it)| format!("{name}=={it}\n")).collect();
        write_atomically(pins, listing.as_bytes())?;
        let install = format!("uv pip install {packages} --python {python}");
        let pinned = format!("{install} --constraint {}", quoted(pins));
        scripts.extend([format!("{pinned} --offline"), pinned, install]);
    }
    if has_pip {
        scripts.push(format!("{python} -m pip install {packages}"));
    } else if scripts.is_empty() && has_program("pip", workspace) {
        scripts.push(format!("pip --python {python} install {packages}"));
    }
    let command =
        |script| BuildCommand::new(script, &workspace.project.prefix).env(INSTALLER_SETTINGS);
    Ok(scripts.into_iter().map(command).collect())
}

/// Replaces the links to the user's programs with copies, since an installer could write through
/// them. Any other link was made by a child, and stays as it is.
fn unlink_programs(environment: &Path, workspace: &Workspace) -> Result<()> {
    let inside = environment.strip_prefix(&workspace.root).unwrap_or(environment);
    let users_programs = workspace.repository().root.join(inside).join("bin");
    for link in entries(&workspace.files().make_folder(environment.join("bin"))?) {
        let program = users_programs.join(file_name(&link));
        if link.read_link().is_ok_and(|target| target == program)
            && program.is_file()
            && !["python", "pypy"].iter().any(|name| file_name(&link).starts_with(name))
        {
            fs_err::copy(program, workspace.files().make_way(link)?)?;
        }
    }
    Ok(())
}

/// Whether the registry answered that it has no such version. Without a network, pip lists no
/// version at all.
pub fn blames_manifest(output: &str) -> bool {
    let by_pip = output.contains("(from versions: ") && !output.contains("(from versions: none)");
    let by_uv =
        output.contains("there is no version of") && !output.contains("network was disabled");
    by_pip || by_uv
}
