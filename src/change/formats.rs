//! Decides which files are code. A file that is not known to be prose, data or configuration is
//! taken for code, so that a language which is missing here still needs its tests.

use std::path::Path;

use crate::languages::files::{self, Convention};
use crate::text::globs::{has_extension, is_listed, is_under};
use crate::text::path::file_name;

const TEMPLATES: &str = "cshtml eex ejs erb ftl gohtml gotmpl haml handlebars hbs heex htm html j2 \
                         jinja jinja2 liquid mako mustache njk pug slim tera tmpl tpl twig txt xml";
const PROSE: &str = "adoc asciidoc bib cff ipynb man markdown md mdc mdx mermaid mmd org pod puml \
                     rdoc rst rtf tex text textile txt";
const DATA: &str = "arb asc cer crt csv dat diff dot drawio eml excalidraw geojson har ics json \
                    json5 jsonc jsonl key lock log map ndjson out patch pem po pot pub resx ron sig \
                    srt strings sum tsv xlf xliff xml";
/// The extensions of files that decide only how something looks.
const STYLING: &str = "css eps htm html less pcss pdf sass scss styl svg webmanifest";
const SETTINGS: &str = "bazelrc cfg cnf code-workspace conf config desktop dockerfile dockerignore \
                        editorconfig entitlements env hcl iml ini just mk mod nix nuspec pbxproj \
                        plist properties rc ruleset runsettings service spec tf tfvars toml typed \
                        xcconfig xcscheme yaml yml *ignore";
/// The names of files that are not code, whatever follows their dot, as in `LICENSE.MIT` and
/// `Dockerfile.dev`.
const NO_CODE_STEMS: &str = "AUTHORS CHANGELOG CHANGES COPYING Containerfile Dockerfile Jenkinsfile \
                             LICENCE* LICENSE* MANIFEST Makefile NEWS NOTICE README";
/// The extensions that are ignored, so that `config.h.in` counts as `config.h`.
const WRAPPERS: &str = "default dist example in orig sample template";
/// The folders of release notes, whose extension may be a category, as in `12.feature`.
const NOTE_FOLDERS: &str = "changelog changelog.d changes news newsfragments";

/// The kind of content that a file has, as far as a quick look at its text shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ContentKind {
    /// The file is binary, a Git LFS pointer, or too large to read.
    Binary,
    Text,
    /// The text has the marks of a template language, such as `{{`.
    Template,
    /// The text begins with `#!`.
    Script,
}

impl ContentKind {
    pub fn of_text(text: Option<&str>) -> Self {
        match text {
            None => Self::Binary,
            Some(text) if text.starts_with("version https://git-lfs") => Self::Binary,
            Some(text) if text.starts_with("#!") => Self::Script,
            Some(text) if ["{{", "{%", "<%"].iter().any(|it| text.contains(it)) => Self::Template,
            Some(_) => Self::Text,
        }
    }
}

/// The extensions of the programming languages that are known here.
pub(super) fn program_extensions() -> Vec<&'static str> {
    let own = files::all().flat_map(|rules| rules.extensions.split_whitespace());
    own.chain(Convention::RelatedExtension.entries()).collect()
}

/// Whether the file is in a programming language that is known here.
pub(super) fn is_program(path: &str, content: ContentKind) -> bool {
    let Some(extension) = Path::new(path).extension().filter(|it| !it.is_empty()) else {
        return content == ContentKind::Script;
    };
    let is_known = files::rules_for(path).is_some() || Convention::RelatedExtension.covers(path);
    is_known && !(extension == "feature" && is_under(path, NOTE_FOLDERS))
}

/// Whether the file is a query, a template, or text of a kind that is not known.
pub(super) fn is_other_code(path: &str, content: ContentKind) -> bool {
    let name = file_name(path);
    let name = match name.rsplit_once('.') {
        Some((inner, wrapper)) if is_listed(WRAPPERS, wrapper) => inner,
        _ => name,
    };
    let Some((stem, extension)) = name.rsplit_once('.') else { return false };
    let extension = &extension.to_ascii_lowercase();
    let is_view = is_under(path, "templates views");
    match extension.as_str() {
        "sql" => true,
        _ if content == ContentKind::Binary => false,
        "htm" | "html" => is_view || content == ContentKind::Template,
        "txt" | "xml" => is_view && content == ContentKind::Template,
        _ => {
            let is_note =
                is_under(path, NOTE_FOLDERS) && name.starts_with(|c| "+0123456789".contains(c));
            !(name.starts_with('.')
                || is_note
                || extension.starts_with(|c: char| c.is_ascii_digit())
                || is_listed(NO_CODE_STEMS, stem.split('.').next().unwrap_or(stem))
                || [PROSE, DATA, STYLING, SETTINGS].iter().any(|list| is_listed(list, extension)))
        }
    }
}

/// Whether the file has a format in which programs keep the data or the settings that they read.
pub(super) fn is_data(path: &str) -> bool {
    has_extension(
        path,
        "cfg conf csv dat geojson ini json json5 jsonc jsonl ndjson properties ron toml tsv xml yaml yml",
    )
}

/// Whether the file is only for people to read, or decides only how something looks.
pub(super) fn is_for_people(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    has_extension(path, STYLING)
        || is_listed(NO_CODE_STEMS, stem)
        || is_under(path, NOTE_FOLDERS)
        || (is_prose(path) && !has_extension(path, "txt"))
}

pub(super) fn is_prose(path: &str) -> bool {
    has_extension(path, PROSE)
}

pub(super) fn is_template(path: &str) -> bool {
    has_extension(path, TEMPLATES)
}
