//! The npm package's launcher. The binary in these packages is `env`, which is small, shows its
//! variables, and runs its arguments.

use std::collections::BTreeSet;
use std::net::TcpListener;

use super::platforms::{MACOS_ARM, mach_o};
use super::{MAIN_PACKAGE, PLATFORM, VERSION, pack};
use crate::support::{Sandbox, tools};

fn with_files() -> Sandbox {
    let it = Sandbox::named("my project", &[("package.json", r#"{"name": "app"}"#)]);
    pack(&it, "/usr/bin/env", "../files").exits(0);
    it
}

fn install_globally(it: &Sandbox) {
    it.shell(&format!("npm install --global --no-audit --prefix .. ../files/{MAIN_PACKAGE}"))
        .exits(0);
}

/// The variables that `command` shows.
fn variables(it: &Sandbox, command: &str) -> BTreeSet<String> {
    it.shell(command).exits(0).stdout.lines().map(String::from).collect()
}

#[test]
fn the_launcher_becomes_the_binary_and_changes_nothing() {
    let mut it = with_files();
    install_globally(&it);
    let pids = it.shell("echo $$; exec karajan sh -c 'echo $$'").exits(0).stdout;
    assert_eq!(pids.lines().next(), pids.lines().nth(1));
    it.shell("echo typed | karajan sh -c 'cat; exit 75'").exits(75).says("typed");
    it.shell(r#"karajan printf '[%s]' '' '* $HOME' 'a"b'"#).exits(0).says(r#"[][* $HOME][a"b]"#);
    it.shell("nohup karajan sh -c 'kill -s HUP $$; echo alive'").exits(0).says("alive");
    // The names of the launcher's own variables.
    it.env.extend(["file", "folder", "name", "package"].map(|name| (name.into(), "mine".into())));
    assert_eq!(variables(&it, "karajan"), variables(&it, "env"));
    it.shell("cd ../bin; PATH=/nowhere ./karajan").exits(0);
}

#[test]
fn what_keeps_the_binary_from_running_is_named() {
    let it = with_files();
    install_globally(&it);
    it.shell("linux32 karajan").exits(2).says("has no binary for Linux").says("with cargo");
    let package = format!("../lib/node_modules/karajan/node_modules/karajan-{PLATFORM}");
    it.shell(&format!("chmod -x {package}/bin/*; karajan")).exits(2).says("cannot be executed");
    let manifest = format!("{package}/package.json");
    it.write(&manifest, it.read(&manifest).replace(VERSION, "0.0.0"));
    it.shell("karajan").exits(2).says("from the same release");
}

#[test]
fn a_missing_platform_package_is_not_looked_for_in_a_registry() {
    let mut it = with_files();
    let registry = TcpListener::bind("127.0.0.1:0").unwrap();
    registry.set_nonblocking(true).unwrap();
    let address = format!("http://{}", registry.local_addr().unwrap());
    for (key, value) in [
        ("registry", address.as_str()),
        ("offline", "false"),
        ("update_notifier", "false"),
        ("fetch_retries", "0"),
        ("fetch_timeout", "2000"),
    ] {
        it.env.insert(format!("npm_config_{key}"), value.into());
    }
    let file = format!("karajan-{PLATFORM}-{VERSION}.tgz");
    fs_err::remove_file(it.root.join("files").join(&file)).unwrap();
    install_globally(&it);
    it.shell("karajan").exits(2).says("is not installed").says(&file);
    assert!(registry.accept().is_err(), "npm asked the registry");
}

#[test]
fn npm_installs_only_this_platforms_package_and_no_script() {
    let it = with_files();
    it.write("../mac", mach_o(MACOS_ARM, 11, 0));
    pack(&it, "../mac", "../files").exits(0);
    it.shell(&format!("npm install ../files/{MAIN_PACKAGE}")).exits(0);
    assert_eq!(it.shell("ls node_modules").stdout, format!("karajan\nkarajan-{PLATFORM}\n"));
    it.shell("cat package-lock.json").says("karajan-darwin-arm64").never_says("hasInstallScript");
    it.shell("npx karajan").exits(0).says("KJ_PACKAGE_MANAGER=parent");
}

#[test]
fn it_works_in_the_layout_of_pnpm_and_hides_its_search_path() {
    let it = with_files();
    it.link(&tools().join("bin/pnpm")).shell("pnpm add --offline ../files/*.tgz").exits(0);
    it.shell("pnpm exec karajan").exits(0).says("MANAGER=ancestor").never_says("NODE_PATH");
    let shown = variables(&it, "NODE_PATH='/my libs:/*' node_modules/.bin/karajan");
    assert!(shown.contains("NODE_PATH=/my libs:/*"), "{shown:?}");
}
