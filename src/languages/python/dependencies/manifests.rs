//! What Python's manifests and lock files ask for, as lines of a requirements file.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use crate::languages::dependencies::{ManifestListing, WHOLE, whole};
use crate::languages::versions::numbers;
use crate::store::file_name;

/// One requirement, such as `name[extra]>=1; python_version<"3.11"`, taken apart.
pub(super) struct RequirementLine<'a> {
    /// In the form in which names are compared.
    pub name: String,
    /// The specifiers, or an address.
    pub range: &'a str,
    pub has_marker: bool,
}

impl<'a> RequirementLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let (name, rest) = line.split_at(line.find(|c| !is_name(c)).unwrap_or(line.len()));
        let (rest, marker) = rest.split_once(';').unwrap_or((rest, ""));
        let range =
            rest.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(rest, |it| it.1);
        let range = range.trim_matches(['(', ')', ' ']);
        let is_requirement = name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && (range.is_empty() || range.starts_with(['<', '>', '=', '!', '~', '@']));
        is_requirement.then(|| Self {
            name: normalised(name),
            range,
            has_marker: !marker.is_empty(),
        })
    }
}

pub(super) fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// How much the tests need the packages of a list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Always,
    /// Only where the user has installed the package.
    IfInstalled,
    /// The list is for another environment, such as that of the docs or of the oldest versions.
    Never,
}

/// Goes by the name of an extra, a group or a file.
fn need_of(list: &str) -> Need {
    let has = |words: &str| {
        let mut parts = list.split(|c: char| !c.is_ascii_alphabetic());
        parts.any(|part| words.split(' ').any(|word| part == word))
    };
    if has("build doc docs lint lowest min minimal minimum old oldest style types typing") {
        Need::Never
    } else if has("base test testing tests") || list == "requirements.txt" {
        Need::Always
    } else {
        Need::IfInstalled
    }
}

pub fn read(manifest: &Path, text: &str) -> Option<ManifestListing> {
    let mut listing = ManifestListing::new();
    let mut add = |line: &str, need: Need| add_line(&mut listing, line, need);
    match file_name(manifest) {
        "pyproject.toml" => return Some(of_pyproject(&toml::from_str(text).ok()?)),
        "uv.lock" | "poetry.lock" | "pdm.lock" => of_lock(&toml::from_str(text).ok()?, &mut add),
        "setup.py" => of_setup_script(text, &mut add),
        "setup.cfg" => of_setup_settings(text, &mut add),
        name if name.ends_with(".txt") => text.lines().for_each(|line| add(line, need_of(name))),
        _ => return None,
    }
    Some(listing)
}

fn add_line(listing: &mut ManifestListing, line: &str, need: Need) {
    let line = [" #", " --", " \\"].iter().fold(line, |it, end| it.split(end).next().unwrap_or(it));
    let (requirement, marker) = line.split_at(line.find(';').unwrap_or(line.len()));
    // An address needs the space before its marker, and nothing else needs any.
    let space = if requirement.contains('@') && !marker.is_empty() { " " } else { "" };
    let line = format!("{}{space}{}", requirement.replace([' ', '\t'], ""), marker.trim_end());
    let Some(parsed) = RequirementLine::parse(&line).filter(|_| need != Need::Never) else {
        return;
    };
    let wanted = listing.entry(parsed.name).or_default();
    wanted.is_optional = need != Need::Always && (wanted.is_optional || wanted.versions.is_empty());
    if !wanted.versions.lines().any(|known| known == line) {
        wanted.versions.extend([&line, "\n"]);
    }
}

fn of_pyproject(project: &Value) -> ManifestListing {
    let mut listing = ManifestListing::new();
    let own_name = project["project"]["name"].as_str().map(normalised).unwrap_or_default();
    let groups = [&project["project"]["optional-dependencies"], &project["dependency-groups"]];
    let groups = groups.into_iter().filter_map(Value::as_object).flatten();
    let lists = groups.map(|(name, list)| (list, need_of(name))).chain([
        (&project["project"]["dependencies"], Need::Always),
        (&project["tool"]["uv"]["dev-dependencies"], Need::IfInstalled),
    ]);
    for (list, need) in lists {
        let lines = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        lines.for_each(|line| add_line(&mut listing, line, need));
    }
    listing.remove(&own_name);
    // Poetry has a notation of its own, but its lock file gives the versions.
    let poetry = project["tool"]["poetry"]["dependencies"].as_object().into_iter().flatten();
    for (name, wanted) in poetry.filter(|(name, _)| *name != "python") {
        let is_plain = wanted.is_string();
        add_line(&mut listing, name, if is_plain { Need::Always } else { Need::IfInstalled });
    }
    if let Some(sources) = project.pointer("/tool/uv/sources") {
        listing.insert(WHOLE.into(), whole(&sources.to_string()));
    }
    listing
}

/// A lock file may have a version for each Python, of which the installer then picks one.
fn of_lock(lock: &Value, add: &mut dyn FnMut(&str, Need)) {
    let mut versions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        let source = &package["source"];
        let is_own = ["editable", "virtual", "directory"].iter().any(|it| source.get(it).is_some())
            || source["type"] == "directory";
        if let (Some(name), Some(version), false) =
            (package["name"].as_str(), package["version"].as_str(), is_own)
        {
            versions.entry(name).or_default().push(version);
        }
    }
    for (name, mut versions) in versions {
        versions.sort_by_key(|version| numbers(version));
        match versions[..] {
            [only] => add(&format!("{name}=={only}"), Need::IfInstalled),
            [oldest, .., newest] => add(&format!("{name}>={oldest},<={newest}"), Need::IfInstalled),
            [] => {}
        }
    }
}

/// The strings in the list that follows `install_requires`, which is all that can be read without
/// running the script.
fn of_setup_script(text: &str, add: &mut dyn FnMut(&str, Need)) {
    let text = text.to_ascii_lowercase();
    for rest in text.split("install_requires").skip(1) {
        let Some(mut rest) = rest.trim_start_matches([' ', '=', '"', '\'', ':']).strip_prefix('[')
        else {
            continue;
        };
        while let Some(start) = rest.find(['"', '\'', ']', '#']) {
            let (mark, after) = rest[start..].split_at(1);
            let end = if mark == "#" { "\n" } else { mark };
            let Some((inside, after)) = after.split_once(end).filter(|_| mark != "]") else {
                break;
            };
            if mark != "#" {
                add(inside, Need::Always);
            }
            rest = after;
        }
    }
}

fn of_setup_settings(text: &str, add: &mut dyn FnMut(&str, Need)) {
    let (mut section, mut need) = ("", Need::Never);
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if line.starts_with([' ', '\t']) {
            add(line.trim(), need);
        } else if line.starts_with('[') {
            (section, need) = (line.trim(), Need::Never);
        } else if let Some((key, value)) = line.split_once('=') {
            need = match (section, key.trim()) {
                ("[options]", "install_requires" | "tests_require") => Need::Always,
                ("[options.extras_require]", extra) => need_of(extra),
                _ => Need::Never,
            };
            add(value.trim(), need);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::languages::dependencies::assert_tells_apart;

    #[test]
    fn only_dependencies_count_in_pythons_manifests() {
        let uv_lock = |own: u8, a: u8| {
            format!(
                "[[package]]\nname='me'\nversion='{own}'\nsource={{editable='.'}}\n\
                 [[package]]\nname='a'\nversion='{a}'\n"
            )
        };
        assert_tells_apart(&[
            (
                "pyproject.toml",
                "[project]\nversion='1'\ndependencies=['a>=1']",
                "[project]\nversion='2'\ndependencies=['a >= 1']\n[dependency-groups]\ndocs=['b']",
                "[project]\nversion='1'\ndependencies=['a>=1']\n[dependency-groups]\ntests=['b']",
            ),
            ("uv.lock", &uv_lock(1, 1), &uv_lock(2, 1), &uv_lock(1, 2)),
            (
                "requirements/dev.txt",
                "a==1",
                "# Pins\na==1 \\\n  --hash=sha256:00  # via b",
                "a==2",
            ),
            (
                "setup.py",
                "setup(version='1', install_requires=['a[x]>=1'])",
                "setup(version='2', install_requires=[\n  \"a[x]>=1\",\n])",
                "setup(version='1', install_requires=['a[x]>=2'])",
            ),
            (
                "setup.cfg",
                "[metadata]\nversion = 1\n[options]\ninstall_requires =\n  a>=1\n",
                "[metadata]\nversion = 2\n[options]\ninstall_requires = a>=1\nzip_safe = 0\n",
                "[metadata]\nversion = 1\n[options]\ninstall_requires =\n  a>=2\n",
            ),
        ]);
    }
}
