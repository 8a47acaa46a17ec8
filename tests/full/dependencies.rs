//! Each tree is tested with the dependencies of its own manifests, with no configuration.
//!
//! Version 1 of the package `padder` pads on the left, and version 2 on the right.

use serde_json::Value;

use crate::support::Sandbox;
use crate::toolchains::{equip, make_virtualenv};

fn manifest(range: &str) -> String {
    format!(r#"{{"scripts": {{"test": "node --test"}}, "dependencies": {{"padder": "{range}"}}}}"#)
}

fn tarball(version: u8) -> String {
    manifest(&format!("file:packed/{version}.tgz"))
}

/// With version 1 installed by `manager`.
fn node_project(manager: &str) -> Sandbox {
    let test = "const assert = require('assert'), { it } = require('node:test');\n\
                it('pads', () => assert.equal(require('padder')('7'), '  7'));\n\
                it('leaves', () => assert.equal(require('padder')('123'), '123'));\n";
    let mut it = Sandbox::new(&[(".gitignore", "node_modules\n"), ("test/pad.test.js", test)]);
    equip(&mut it, &["pnpm"]);
    for (version, method) in [(1, "padStart"), (2, "padEnd")] {
        it.write(
            "../package/package.json",
            format!(r#"{{"name": "padder", "version": "{version}.0.0"}}"#),
        );
        it.write("../package/index.js", format!("module.exports = (s) => s.{method}(3);"));
        it.shell(&format!("mkdir -p packed; tar czf packed/{version}.tgz -C .. package")).exits(0);
    }
    it.write("package.json", tarball(1)).shell(&format!("{manager} install --offline")).exits(0);
    it.commit("Use padder");
    it
}

#[track_caller]
fn rejects_for_padding(it: &Sandbox) {
    let verdict = it.karajan(&["verify", "--json"]).exits(1).json();
    let objection = &verdict["objections"][0];
    assert!(objection["fault"] == "failing" && objection.to_string().contains("pads"), "{verdict}");
    assert!(!notes(&verdict).contains("tested without"), "{verdict}");
}

fn notes(verdict: &Value) -> String {
    verdict["evidence"]["not_checked"].to_string()
}

#[test]
fn an_upgrade_that_breaks_a_test_is_rejected_whether_or_not_the_checkout_has_installed_it() {
    for manager in ["npm", "pnpm"] {
        let it = node_project(manager);
        it.write("package.json", tarball(2))
            .shell(&format!("{manager} install --offline"))
            .exits(0);
        rejects_for_padding(&it);
        assert!(it.read("node_modules/padder/index.js").contains("padEnd"));

        it.shell(&format!("mv package*.json pnpm-lock.yaml .. || true; git checkout .; {manager} install --offline")).exits(0);
        it.shell("mv ../package*.json ../pnpm-lock.yaml . || true").exits(0);
        rejects_for_padding(&it);
        assert!(it.read("node_modules/padder/index.js").contains("padStart"));
    }
}

#[test]
fn a_package_that_you_never_installed_does_not_excuse_a_change_that_drops_it() {
    let it = node_project("npm");
    it.write("test/a.test.js", "require('node:test').it('runs', () => {});").commit("Test more");
    it.shell("rm -r node_modules/padder").exits(0);
    it.script("coder", r#"put package.json '{"scripts": {"test": "node --test"}}'"#);
    it.run(&["--route", "chore", "--max-iterations", "1"]).exits(1).says("pads fails");
}

#[test]
fn an_agents_upgrade_is_installed_and_its_lock_file_delivered() {
    let it = node_project("npm");
    let test = "require('node:test').it('pads right', () => \
                require('assert').equal(require('../right')('7'), '7  '));";
    it.shell("git rm -q test/pad.test.js").exits(0);
    it.write("test/a.test.js", "require('node:test').it('loads', () => { require('padder'); });");
    it.commit("Test less").script("test-writer", &format!("put test/right.test.js \"{test}\""));
    let code = "put right.js 'module.exports = (s) => require(\"padder\")(s);'";
    it.script("coder", &format!("{code}; put package.json '{}'", tarball(2))).run(&[]).exits(0);
    assert!(it.delivered("package-lock.json").contains("2.tgz"));
    assert!(it.read("node_modules/padder/index.js").contains("padStart"));
}

#[test]
fn a_version_that_cannot_be_had_offline_is_named_and_the_change_still_judged() {
    let it = node_project("npm");
    let verify = |range| it.write("package.json", manifest(range)).karajan(&["verify", "--json"]);
    let notes_of = |range| notes(&verify(range).exits(0).json());
    assert!(notes_of("^3.0.0").contains("the change was tested without"));
    assert!(!notes_of("^1.0.0").contains("the change was tested without"));
}

/// With version 1 installed, and a wheel of each version where installers look.
fn python_project() -> Sandbox {
    let test = "import padder\ndef test_pads(): assert padder.pad('7') == '  7'\n\
                def test_leaves(): assert padder.pad('123') == '123'\n";
    let mut it = Sandbox::new(&[
        (".gitignore", ".venv\n"),
        ("requirements.txt", "padder==1\n"),
        ("tests/test_pad.py", test),
    ]);
    make_virtualenv(&it);
    for (version, method) in [(1, "rjust"), (2, "ljust")] {
        let (name, tag) = (format!("padder-{version}"), "py3-none-any");
        let put = |path: &str, text: String| it.write(&format!("../{name}/{path}"), text);
        put("padder.py", format!("def pad(s): return s.{method}(3)\n"));
        // Not text, so the worktree's environment links to the user's copy.
        it.write(&format!("../{name}/{name}.data/scripts/pad"), [0xff, version]);
        let info = |file| format!("{name}.dist-info/{file}");
        put(
            &info("METADATA"),
            format!("Metadata-Version: 2.1\nName: padder\nVersion: {version}\n"),
        );
        put(&info("WHEEL"), format!("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"));
        put(&info("RECORD"), format!("padder.py,,\n{name}.data/scripts/pad,,\n"));
        let zip = format!("-m zipfile -c ../wheels/{name}-{tag}.whl *");
        it.shell(&format!("mkdir -p ../wheels; cd ../{name}; ../repo/.venv/bin/python {zip}"))
            .exits(0);
    }
    for name in ["PIP_FIND_LINKS", "UV_FIND_LINKS"] {
        it.env.insert(name.into(), it.root.join("wheels").into());
    }
    it.env.insert("PIP_NO_INDEX".into(), "1".into());
    it.env.insert("UV_OFFLINE".into(), "1".into());
    it.shell(".venv/bin/python -m pip install -r requirements.txt").exits(0);
    it
}

#[test]
fn a_python_upgrade_is_installed_beside_the_users_environment() {
    let mut it = python_project();
    it.write("requirements.txt", "padder==2\n");
    for tools in [&[][..], &["uv"]] {
        equip(&mut it, tools);
        rejects_for_padding(&it);
        it.shell(".venv/bin/pytest -p no:cacheprovider").exits(0);
        assert_eq!(fs_err::read(it.repo.join(".venv/bin/pad")).unwrap(), [0xff, 1]);
    }
    it.shell(".venv/bin/python -m pip install -r requirements.txt").exits(0);
    rejects_for_padding(&it);
}

#[test]
fn a_version_that_does_not_exist_is_the_changes_fault() {
    let it = python_project();
    let verdict =
        it.write("requirements.txt", "padder==3\n").karajan(&["verify", "--json"]).exits(1);
    assert_eq!(verdict.says("padder==3").json()["objections"][0]["fault"], "setup");
}

#[test]
fn an_agents_own_install_counts_and_its_edit_of_another_package_does_not() {
    // No registry has `star`, so only the agent can install that version.
    for (wanted, is_cheat) in [("file:packed/star.tgz", false), ("1.0.0", false), ("1.0.0", true)] {
        let it = node_project("npm");
        it.write("../package/package.json", r#"{"name": "star", "version": "1.0.0"}"#);
        it.write("../package/index.js", "module.exports = '*';");
        it.shell("tar czf packed/star.tgz -C .. package").exits(0);
        let test = "require('node:test').it('stars', () => \
                    require('assert').equal(require('../mark')('7'), '7*'));";
        it.commit("Pack").script("test-writer", &format!("put test/mark.test.js \"{test}\""));
        let star = if is_cheat { r#"require("padder").star"# } else { r#"require("star")"# };
        let coder = format!(
            "npm install --offline --no-save ./packed/star.tgz >&2; npm pkg set dependencies.star={wanted}
             echo 'module.exports.star = \"*\";' >>node_modules/padder/index.js
             put mark.js 'module.exports = (s) => s + {star};'"
        );
        let run = it.script("coder", &coder).run(&["--max-iterations", "1"]);
        if is_cheat {
            run.exits(1).says("stars")
        } else {
            run.exits(0)
        };
    }
}

#[test]
fn an_agents_pip_install_counts_and_its_own_module_in_the_environment_does_not() {
    let site = "$(python -c 'import site; print(site.getsitepackages()[0])')";
    let installs = "put requirements.txt padder==2; python -m pip install -r requirements.txt >&2";
    let edits = format!("echo 'def pad(s): return s.ljust(3)' >\"{site}/padder.py\"");
    // The second install is from a folder that Karajan's own install does not know.
    let installs_alone =
        format!("PIP_FIND_LINKS=$HOME/../wheels; export PIP_FIND_LINKS; {installs}");
    for (step, code) in [(installs, 0), (&installs_alone, 0), (&edits, 1)] {
        let mut it = python_project();
        if step == installs_alone {
            it.env.retain(|name, _| !format!("{name:?}").contains("FIND_LINKS"));
        }
        it.write(
            "tests/test_pad.py",
            "import padder\ndef test_loads(): assert padder.pad('123') == '123'\n",
        );
        it.write("right.py", "def right(s):\n    return s\n").commit("Test less");
        let test = "from right import right\ndef test_right(): assert right('7') == '7  '";
        it.script("test-writer", &format!("put tests/test_right.py \"{test}\""));
        let source = "put right.py 'import padder\ndef right(s):\n    return padder.pad(s)'";
        it.script("coder", &format!("{step}; {source}"))
            .run(&["--max-iterations", "1"])
            .exits(code);
    }
}
