//! Finds where an imported module comes from: the project, the runtime, or a package that a
//! `package.json` declares.

use crate::error::Result;
use crate::languages::imports::{ModulePlace, resolve};
use crate::languages::manifest::json;
use crate::languages::{TreeReader, grammar_for};
use crate::text::globs::is_listed;
use crate::text::path::{file_name, folders_of, join, join_inside, parent};

/// The modules that a runtime, a test runner or a framework provides by itself.
const ALWAYS_THERE: &str = "assert async_hooks buffer child_process cluster console constants \
    crypto dgram diagnostics_channel dns domain events fs http http2 https inspector module net os \
    path perf_hooks process punycode querystring readline repl stream string_decoder sys timers \
    tls trace_events tty url util v8 vm wasi worker_threads zlib \
    @docusaurus @generated @jest @site @theme bun electron k6 meteor vitest vscode";
/// The keys of `package.json` under which a name can be declared.
const DECLARING_KEYS: &str = "dependencies devDependencies peerDependencies optionalDependencies \
                              peerDependenciesMeta browser alias _moduleAliases";
/// The files that can give a folder or a module another name.
const ALIAS_FILES: &str = "tsconfig*.json jsconfig*.json deno.json* *.config.* .babelrc";
const BUILT_NAMES: &str = "build dist gen generated __generated__ *.generated* *.gen *.gen.* \
                           node_modules out pkg *.node *.wasm";

/// The place of `module`, which the file at `from` imports.
pub(super) fn locate(tree: &TreeReader, from: &str, module: &str) -> Result<ModulePlace> {
    let first = module.split('/').next().unwrap_or_default();
    if module.contains([':', '?', '!']) || is_listed(ALWAYS_THERE, first) {
        Ok(ModulePlace::Elsewhere)
    } else if matches!(first, "." | "..") {
        relative(tree, from, module)
    } else if first.len() < 2 || first.starts_with(['#', '~', '$']) {
        Ok(ModulePlace::Elsewhere)
    } else {
        package(tree, from, module)
    }
}

fn relative(tree: &TreeReader, from: &str, module: &str) -> Result<ModulePlace> {
    let Some(path) = join(parent(from), module) else { return Ok(ModulePlace::Unknown) };
    let path = path.trim_end_matches('/');
    if path.is_empty() || tree.paths()?.contains(&join_inside(path, "package.json")) {
        return Ok(ModulePlace::Elsewhere);
    }
    let found = resolve(tree, from, module, true)?;
    let stem = path.strip_suffix(".js").unwrap_or(path);
    let is_variant = |it: &str| is_listed("*.d.ts *.android.* *.ios.* *.native.* *.web.*", it);
    let has_variant = tree.starting_with(format!("{stem}."))?.any(is_variant);
    let is_built = module.split('/').any(|part| is_listed(BUILT_NAMES, part));
    let has_folder = tree.starting_with(join_inside(parent(path), ""))?.next().is_some();
    Ok(match &found[..] {
        [only] if grammar_for(only).is_some() && !has_variant => ModulePlace::File(only.clone()),
        [] if has_variant => ModulePlace::Elsewhere,
        [] if is_built || !has_folder => ModulePlace::Unknown,
        [] => ModulePlace::Missing,
        _ => ModulePlace::Elsewhere,
    })
}

fn package(tree: &TreeReader, from: &str, module: &str) -> Result<ModulePlace> {
    let parts: Vec<_> = module.split('/').take(1 + usize::from(module.starts_with('@'))).collect();
    let (name, mut has_manifest) = (parts.join("/"), false);
    for folder in folders_of(from) {
        for path in tree.files_in(folder)? {
            let is_declared = if file_name(path) == "package.json" {
                let manifest = json(&tree.text(path)?);
                has_manifest |= manifest.is_object();
                let types = format!("@types/{name}");
                DECLARING_KEYS.split_whitespace().map(|key| &manifest[key]).any(|list| {
                    list.get(&name).is_some()
                        || (from.contains(".ts") && list.get(&types).is_some())
                }) || manifest["jest"].to_string().contains(parts[0])
            } else {
                is_listed(ALIAS_FILES, path) && path != from && tree.text(path)?.contains(parts[0])
            };
            if is_declared {
                return Ok(ModulePlace::Elsewhere);
            }
        }
    }
    for manifest in tree.paths()?.iter().filter(|it| file_name(it) == "package.json") {
        if json(&tree.text(manifest)?)["name"] == name.as_str() {
            return Ok(ModulePlace::Elsewhere);
        }
    }
    let is_local = resolve(tree, from, module, true)?.iter().any(|it| it != from);
    Ok(if has_manifest && !is_local { ModulePlace::Undeclared(name) } else { ModulePlace::Unknown })
}
