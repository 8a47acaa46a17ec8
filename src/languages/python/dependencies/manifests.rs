//! What Python's manifests and lock files ask for, as lines of a requirements file.

use std::collections::BTreeMap;
use std::path::Path;

use regex::regex;
use serde_json::Value;

use crate::languages::dependencies::{ManifestListing, WHOLE_MANIFEST, spec_from_hash};
use crate::languages::versions::numbers;
use crate::store::file_name;
use crate::text::globs::is_listed;

/// One requirement, such as `name[extra]>=1; python_version<"3.11"`, taken apart.
pub(super) struct RequirementLine<'a> {
    /// The package's name, in the form in which names are compared.
    pub name: String,
    /// The version specifiers, or an address.
    pub range: &'a str,
    /// Whether it has a condition after `;`, and so applies only in some environments.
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
        let has_marker = !marker.is_empty();
        is_requirement.then(|| Self { name: normalised(name), range, has_marker })
    }
}

/// A package's name in the form in which names are compared.
pub(super) fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

/// The degree to which the tests need the packages of a list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// The tests need every package.
    Always,
    /// The tests need a package only if the user has installed it.
    IfInstalled,
    /// The list is for another environment, such as that of the docs or of the oldest versions.
    Never,
}

/// The need for a list, judged by the name of its extra, group or file.
fn need_of(list: &str) -> Need {
    let has = |words| list.split(|c: char| !c.is_ascii_alphabetic()).any(|it| is_listed(words, it));
    if has("build doc docs lint lowest min minimal minimum old oldest style types typing") {
        Need::Never
    } else if has("base test testing tests") || list == "requirements.txt" {
        Need::Always
    } else {
        Need::IfInstalled
    }
}

/// The packages that a manifest or a lock file asks for, or `None` if its format is not known.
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

/// Adds a requirement to the listing, without its comment, its options and its spaces.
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
    if !wanted.versions.lines().any(|old| old == line) {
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
        listing.insert(WHOLE_MANIFEST.into(), spec_from_hash(&sources.to_string()));
    }
    listing
}

/// Adds the packages of a lock file. It may have a version for each Python, in which case the range
/// between them is added, and the installer picks one.
fn of_lock(lock: &Value, add: &mut dyn FnMut(&str, Need)) {
    let mut versions: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for package in lock["package"].as_array().into_iter().flatten() {
        let source = &package["source"];
        let is_own = ["editable", "virtual", "directory"].iter().any(|it| source.get(it).is_some())
            || source["type"] == "directory";
        let locked = package["name"].as_str().zip(package["version"].as_str());
        if let Some((name, version)) = locked.filter(|_| !is_own) {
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

/// Adds the strings in the list that follows `install_requires` in `setup.py`, which is all that
/// can be read without running the script.
fn of_setup_script(text: &str, add: &mut dyn FnMut(&str, Need)) {
    // A string or a comment, or else one character that ends the list or is never closed.
    let token = regex!(r#""[^"]*"|'[^']*'|#.*\n|["'#\]]"#);
    for rest in text.to_ascii_lowercase().split("install_requires").skip(1) {
        let list = rest.trim_start_matches([' ', '=', '"', '\'', ':']).strip_prefix('[');
        let tokens = token.find_iter(list.unwrap_or_default()).map(|it| it.as_str());
        for string in tokens.take_while(|it| it.len() > 1).filter(|it| !it.starts_with('#')) {
            add(&string[1..string.len() - 1], Need::Always);
        }
    }
}

/// Adds the requirements and the extras of `setup.cfg`.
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
