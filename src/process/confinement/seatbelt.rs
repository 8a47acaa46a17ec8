//! A policy, as a profile for macOS's Seatbelt. It has never been run on macOS.
//!
//! It denies files and nothing else, so that the keychain and the network work as they do outside.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use super::{Access, Policy};

/// The command that runs `program` under the policy. The paths are passed as parameters, so none
/// has to be quoted in the profile.
pub(super) fn command(program: &OsStr, policy: &Policy) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    for (index, path) in policy.rules.keys().enumerate() {
        let mut parameter = OsString::from(format!("PATH_{index}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
    }
    command.arg("-p").arg(profile(policy)).arg("--").arg(program);
    command
}

/// The text of the profile. In Seatbelt the last matching line decides, and the policy lists a path
/// after those above it.
fn profile(policy: &Policy) -> String {
    let mut lines = vec!["(version 1)\n(allow default)\n(deny file-write*)".to_owned()];
    for (index, &access) in policy.rules.values().enumerate() {
        let verb = |needed| if access >= needed { "allow" } else { "deny" };
        let filter = format!("(subpath (param \"PATH_{index}\"))");
        lines.push(format!("({} file-read-data {filter})", verb(Access::Read)));
        lines.push(format!("({} file-write* {filter})", verb(Access::Write)));
    }
    // As under Landlock, folders can be listed: `getcwd` and module resolvers walk up through them.
    lines.push("(allow file-read-data (vnode-type DIRECTORY))".into());
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profile_denies_only_files_and_ends_with_the_longest_path() {
        let mut policy = Policy::default();
        policy.set("/nowhere/a \"b\"/keys", Access::None);
        policy.set("/nowhere", Access::Write);
        let command = command("make".as_ref(), &policy);
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
        insta::assert_snapshot!(args.join("\n"), @r#"
        -D
        PATH_0=/nowhere
        -D
        PATH_1=/nowhere/a "b"/keys
        -p
        (version 1)
        (allow default)
        (deny file-write*)
        (allow file-read-data (subpath (param "PATH_0")))
        (allow file-write* (subpath (param "PATH_0")))
        (deny file-read-data (subpath (param "PATH_1")))
        (deny file-write* (subpath (param "PATH_1")))
        (allow file-read-data (vnode-type DIRECTORY))
        --
        make
        "#);
    }
}
