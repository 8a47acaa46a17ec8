//! A policy, enforced by Linux's Landlock.
//!
//! Landlock only grants, and a grant holds for all below a folder. So a folder with a denied path
//! inside it is granted entry by entry, and nothing new can be made directly in it. A grant belongs
//! to the inode, so a file in such a folder becomes unreadable if another process replaces it by
//! renaming.

use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use landlock::{
    ABI, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope,
};
use nix::fcntl::OFlag;

use super::{Access, Policy};

/// Starts the command under the policy. Landlock restricts the calling thread and what it starts,
/// so a new thread does this.
pub(super) fn spawn(command: &mut Command, policy: &Policy) -> io::Result<Child> {
    let confined = || {
        let restricted = ruleset(policy).and_then(RulesetCreated::restrict_self);
        restricted.map_err(|error| io::Error::other(format!("Landlock: {error}")))?;
        command.spawn()
    };
    let ended = std::thread::scope(|scope| scope.spawn(confined).join());
    ended.unwrap_or_else(|_| Err(io::Error::other("Landlock could not be applied")))
}

fn ruleset(policy: &Policy) -> Result<RulesetCreated, RulesetError> {
    // Any folder may be listed. Otherwise the folders above a denied path could not be.
    let (read, write) = (BitFlags::from(AccessFs::ReadFile), AccessFs::from_write(ABI::V3));
    let mut ruleset = Ruleset::default()
        // Version 2 is required: version 1 refuses every rename from one folder to another, which
        // builds need.
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(read | AccessFs::from_write(ABI::V2))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(write)?
        .scope(Scope::Signal)?
        .create()?;
    for (access, rights) in [(Access::Read, read), (Access::Write, write)] {
        for path in grants(policy, Path::new("/"), access) {
            let flags = OFlag::O_PATH | OFlag::O_NOFOLLOW;
            let file = std::fs::File::options().read(true).custom_flags(flags.bits()).open(path);
            // A link is skipped, since its target has its own place in the policy.
            if let Ok(file) = file
                && file.metadata().is_ok_and(|it| !it.is_symlink())
            {
                ruleset = ruleset.add_rule(PathBeneath::new(file, rights))?;
            }
        }
    }
    Ok(ruleset)
}

/// The paths at or below `path` that, granted whole, give `access` wherever the policy does.
fn grants(policy: &Policy, path: &Path, access: Access) -> Vec<PathBuf> {
    if policy.allows_all_of(path, access) {
        return vec![path.into()];
    }
    // A folder that cannot be listed may still be passed through.
    let step =
        |(rule, _): (&PathBuf, _)| Some(path.join(rule.strip_prefix(path).ok()?.iter().next()?));
    let mut entries: Vec<PathBuf> = policy.rules_below(path).filter_map(step).collect();
    if policy.access_to(path) >= access {
        let listed = std::fs::read_dir(path).into_iter().flatten().flatten();
        entries.extend(listed.map(|entry| entry.path()));
    }
    entries.sort();
    entries.dedup();
    entries.retain(|entry| !entry.is_symlink());
    entries.iter().flat_map(|entry| grants(policy, entry, access)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_around_a_denied_path_is_granted_entry_by_entry() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for name in ["beside", "code/checkout/cache", "code/other"] {
            fs_err::create_dir_all(top.join(name)).unwrap();
        }
        fs_err::os::unix::fs::symlink("code/checkout", top.join("link")).unwrap();
        let mut policy = Policy::default();
        policy.set(&top, Access::Write);
        policy.set(top.join("code/checkout"), Access::Read);
        policy.set(top.join("code/checkout/cache"), Access::Write);
        let expected = ["beside", "code/checkout/cache", "code/other"].map(|it| top.join(it));
        assert_eq!(grants(&policy, Path::new("/"), Access::Write), expected);
        assert_eq!(grants(&policy, Path::new("/"), Access::Read), [Path::new("/")]);
    }
}
