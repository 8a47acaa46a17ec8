//! Finds where an imported module comes from: the project, the standard library, or a package that
//! a manifest declares.

use regex::regex;

use crate::error::Result;
use crate::languages::TreeReader;
use crate::languages::imports::ModulePlace;
use crate::text::globs::is_listed;
use crate::text::path::{file_name, folders_of, join, join_inside, parent};

/// The modules of the standard library in any version since 3.8, and those that come with the tools
/// that install and test a project.
const ALWAYS_THERE: &str = include_str!("standard_modules.txt");
/// The modules whose names are no part of their package's name, each with a word that is.
const OTHER_NAMES: &str = "attr=attrs bs4=beautifulsoup4 bson=pymongo cv2=opencv Crypto=crypto \
    fitz=pymupdf gi=pygobject git=gitpython gridfs=pymongo google=protobuf jwt=pyjwt \
    MySQLdb=mysqlclient mpl_toolkits=matplotlib OpenSSL=openssl PIL=pillow pylab=matplotlib \
    rest_framework=djangorestframework skimage=scikit sklearn=scikit usb=pyusb wx=wxpython \
    win32api=pywin32 win32com=pywin32 win32con=pywin32 zmq=pyzmq dns=dnspython Bio=biopython \
    corsheaders=cors django_filters=filter py=pytest";

/// The place of `module`, which the file at `from` imports.
pub(super) fn locate(tree: &TreeReader, from: &str, module: &str) -> Result<ModulePlace> {
    let name = module.trim_start_matches('.');
    let (path, top) = (name.replace('.', "/"), name.split('.').next().unwrap_or_default());
    if let Some(levels) = (module.len() - name.len()).checked_sub(1) {
        let target = join(parent(from), &format!("{}{path}", "../".repeat(levels)));
        return target
            .map_or(Ok(ModulePlace::Unknown), |it| at_path(tree, it.trim_end_matches('/')));
    }
    let mut nearest = None;
    let is_package = |folder: &str| Ok(tree.paths()?.contains(&join_inside(folder, "__init__.py")));
    for root in folders_of(from).flat_map(|it| [it.to_owned(), join_inside(it, "src")]) {
        let is_searched: Result<bool> = is_package(&root);
        if is_searched? && !root.is_empty() {
            continue;
        }
        match (at_path(tree, &join_inside(&root, top))?, at_path(tree, &join_inside(&root, &path))?)
        {
            (ModulePlace::Missing | ModulePlace::Unknown, _) => {}
            (_, place @ (ModulePlace::File(_) | ModulePlace::Elsewhere)) => return Ok(place),
            (_, place) => nearest = nearest.or(Some(place)),
        }
    }
    if top.starts_with('_') || ALWAYS_THERE.split_whitespace().any(|it| it == top) {
        return Ok(ModulePlace::Elsewhere);
    } else if let Some(place) = nearest {
        return Ok(place);
    }
    let declared = declarations(tree, from)?;
    Ok(
        if declared.as_ref().is_some_and(|it| declares(it, top))
            || is_on_some_path(tree, from, top)?
        {
            ModulePlace::Elsewhere
        } else if declared.is_some() {
            ModulePlace::Undeclared(top.to_owned())
        } else {
            ModulePlace::Unknown
        },
    )
}

/// The place of the module that has this path, without an extension.
fn at_path(tree: &TreeReader, path: &str) -> Result<ModulePlace> {
    let paths = tree.paths()?;
    let files = [join_inside(path, "__init__.py"), format!("{path}.py")];
    let is_compiled = |it: &str| is_listed("*.pyx *.pyi *.c *.cpp *.so *.in", it);
    let is_generated = is_listed("_* *_pb2 *_pb2_grpc version", file_name(path));
    Ok(if let Some(file) = files.into_iter().find(|it| paths.contains(it)) {
        ModulePlace::File(file)
    } else if tree.starting_with(join_inside(path, ""))?.next().is_some()
        || tree.starting_with(format!("{path}."))?.any(is_compiled)
    {
        ModulePlace::Elsewhere
    } else if !is_generated && paths.contains(&join_inside(parent(path), "__init__.py")) {
        ModulePlace::Missing
    } else {
        ModulePlace::Unknown
    })
}

/// Whether the project has such a module in a folder that could be on the search path.
fn is_on_some_path(tree: &TreeReader, from: &str, module: &str) -> Result<bool> {
    let (paths, file, folder) = (tree.paths()?, format!("{module}.py"), format!("/{module}/"));
    let is_root = |it: &str| it == parent(from) || !paths.contains(&join_inside(it, "__init__.py"));
    Ok(paths.iter().any(|path| match path.split_once(&folder) {
        Some((above, _)) => is_root(above),
        None => file_name(path) == file && is_root(parent(path)),
    }))
}

/// The lines of the manifests above a file that may name a package, in lower case. It is `None` if
/// no manifest lists the project's dependencies.
fn declarations(tree: &TreeReader, from: &str) -> Result<Option<String>> {
    let lists = "*requirements*.txt *requirements*.in requirements/* Pipfile environment.y*ml";
    let listing = regex!(r"(?m)^\[(project|tool\.poetry[a-z.]*)\]|install_requires");
    let prose = regex!(r"^\s*(#|description|keywords|.*(::|https?://[^#]*$))");
    let (mut lines, mut is_listed_anywhere) = (String::new(), false);
    for folder in folders_of(from).flat_map(|it| [it.to_owned(), join_inside(it, "requirements")]) {
        for path in tree.files_in(&folder)? {
            let is_list = is_listed(lists, path);
            if is_list || is_listed("pyproject.toml setup.py setup.cfg tox.ini", path) {
                let text = tree.text(path)?.to_lowercase();
                is_listed_anywhere |= is_list || listing.is_match(&text);
                let wanted = text.lines().filter(|it| !prose.is_match(it) || it.contains("git+"));
                lines.extend(wanted.flat_map(|line| [line, "\n"]));
            }
        }
    }
    Ok(is_listed_anywhere.then_some(lines))
}

/// Whether a package that is named in `declarations` may provide the module.
fn declares(declarations: &str, module: &str) -> bool {
    let mut other_names = OTHER_NAMES.split_whitespace().filter_map(|it| it.split_once('='));
    let other = other_names.find(|(name, _)| *name == module).map(|(_, word)| word);
    let name = module.to_lowercase().replace('_', "");
    let mut packages = declarations.split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c));
    packages.any(|package| {
        let joined = package.replace(['-', '_', '.'], "");
        package.split(['-', '_', '.']).any(|part| part == name)
            || (name.len() > 3 && joined.contains(&name))
            || other.is_some_and(|word| joined.contains(word))
    })
}
