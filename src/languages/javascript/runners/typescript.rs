//! What the TypeScript compiler does to a test script, and to the files that a runner reports.

use regex::regex;

use crate::languages::tool_name;
use crate::runner::{ShellWord, SuiteContext};
use crate::text::path::{ancestors, below, file_name, join, parent};

/// The folders, beside the compiler's output, that it may have been compiled from.
const SOURCE_FOLDERS: [&str; 4] = ["", "src", "test", "tests"];

/// Whether the command is the compiler, and by its options or its configuration writes nothing.
pub fn only_checks_types(words: &[ShellWord], context: &SuiteContext) -> bool {
    if !words.first().is_some_and(|word| matches!(tool_name(word), "tsc" | "tsgo" | "vue-tsc")) {
        return false;
    }
    let after = |options: &[&str]| {
        let index = words.iter().position(|word| options.contains(&&*word.text))?;
        Some(words.get(index + 1).map_or("", |word| &word.text))
    };
    if let Some(value) = after(&["--noEmit"]) {
        return value != "false";
    }
    let project = after(&["-p", "--project"]).unwrap_or(".");
    let no_emit = regex!(r#"(?m)^[^/\n]*"noEmit" *: *true"#);
    let says_so = |file: &str| no_emit.is_match(&context.read_in_dir(file));
    // With `--build`, the projects that this one refers to may still emit.
    after(&["-b", "--build"]).is_none()
        && (says_so(project) || says_so(&format!("{project}/tsconfig.json")))
}

/// The TypeScript file that a script was compiled from, if the checkout has one.
pub fn source_of(script: &str, context: &SuiteContext) -> Option<String> {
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
        let deeper = inside.split_once('/').map(|(_, rest)| rest);
        for inside in [inside].into_iter().chain(deeper) {
            let tops = SOURCE_FOLDERS.iter().filter_map(|top| join(parent(folder), top));
            stems.extend(tops.filter_map(|top| join(&top, inside)));
        }
    }
    let paths = |stem: String| extensions.iter().map(move |it| format!("{stem}.{it}"));
    stems.into_iter().flat_map(paths).find(|path| context.absolute(path).is_file())
}

fn is_output_folder(name: &str) -> bool {
    name.split(['-', '_', '.'])
        .any(|word| ["build", "compiled", "dist", "lib", "out"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings;

    #[test]
    fn a_compiled_test_leads_to_its_original() {
        let files = ["web/src/a.test.ts", "web/test/b.mts", "c.test.ts"].map(|path| (path, ""));
        let folder = recordings::project(&files);
        let context = recordings::context_in(folder.path());
        for (script, original) in [
            ("web/dist/a.test.js", Some("web/src/a.test.ts")),
            ("web/dist/cjs/a.test.js", Some("web/src/a.test.ts")),
            ("web/.test-build/test/b.mjs", Some("web/test/b.mts")),
            ("c.test.js", Some("c.test.ts")),
            ("web/other/a.test.js", None),
        ] {
            assert_eq!(source_of(script, &context).as_deref(), original, "{script}");
        }
    }
}
